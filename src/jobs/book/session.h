// Getting a piece for every line of a book. The models take turns, so only one is in memory, and each has several lines
// under way: enough to fill a batch, or else to say one while another is checked.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jobs/book/events.h"
#include "jobs/book/piece_store.h"
#include "jobs/book/plan.h"

namespace kinevox {

struct Recording {
  std::vector<LineState> lines;
  std::vector<BookPiece> pieces;
  SpeechResult speech;  // Of the first voice, with the costs of all. What the join decides is left out.
  std::optional<std::string> verify_model;
};

// The keys of the plan's lines, for a PieceStore::Hold.
std::vector<std::string> keys_of(const BookPlan& plan);

// What was finished before an error or a stop stays in the store.
Recording record_book(Runtime& runtime, const BookRequest& request, const BookPlan& plan, const PieceStore& store,
                      const PieceStore::Hold& hold, const BookEvents& events, const Run& run);

}  // namespace kinevox
