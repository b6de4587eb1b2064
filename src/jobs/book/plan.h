// From a request to its lines, and the voice that says each.
#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "jobs/book/voice.h"
#include "request/book_request.h"

namespace kinevox {

struct PlannedLine {
  const BookVoice* voice = nullptr;
  int round = 0;
  bool edited = false;
};

struct BookPlan {
  Book book;  // With the request's edits.
  std::vector<PlannedLine> lines;
  std::vector<std::unique_ptr<BookVoice>> voices;  // Each has a line. The narrator's is first, if it is there.
  bool narrated = false;
};

// With `fetch`, models are downloaded once nothing is left to refuse without them. Otherwise the spoken words of one
// that is not on disk may yet change, though the lines will not.
BookPlan plan_book(Runtime& runtime, const BookRequest& request, bool fetch, const std::stop_token& stop);

}  // namespace kinevox
