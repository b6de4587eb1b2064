// What a caller hears while a book is being made. The calls come on several threads, but one at a time.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "jobs/book/state.h"

namespace kinevox {

struct BookProgress {
  enum class Phase { reading, speaking, joining };

  Phase phase = Phase::reading;
  int done = 0;  // Lines.
  int total = 0;
  int reused = 0;
  int flagged = 0;
  double fraction = 0;                 // Of the whole job.
  std::optional<double> seconds_left;  // Of speaking.
};

std::string_view to_string(BookProgress::Phase phase);

// Such as "12 of 400 lines, 3 reused, 1 flagged".
std::string describe(const BookProgress& progress);

struct BookEvents {
  std::function<void(const BookState&)> read = [](const BookState&) {};  // Once, with every line waiting.
  std::function<void(int index, const LineState&)> line = [](int, const LineState&) {};
  std::function<void(const BookProgress&)> progress = [](const BookProgress&) {};
  std::function<void(const std::string&)> warning = [](const std::string&) {};  // Each only once.
};

// Of BookProgress::fraction. The rest is the join's.
inline constexpr double kSpeakingShare = 0.95;

}  // namespace kinevox
