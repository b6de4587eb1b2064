// A book as far as it has been made: what a watcher sees, and what a finished job keeps.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "request/book.h"

namespace kinevox {

// A line that is `made` has not been checked.
enum class LineStatus { waiting, making, made, passed, flagged };

inline constexpr std::array<std::string_view, 5> kLineStatusNames = {"waiting", "making", "made", "passed", "flagged"};

inline std::string_view to_string(LineStatus status) { return kLineStatusNames.at(static_cast<std::size_t>(status)); }

struct LineState {
  LineStatus status = LineStatus::waiting;
  bool edited = false;
  std::string piece;  // The name of its audio in the store. This and the rest are known once it is made.
  std::string voice;  // May be empty.
  double duration = 0;
  int takes = 0;
  bool reused = false;  // No take was made for it.
  std::string heard;
  std::string problem;

  bool is_made() const { return status > LineStatus::making; }
  bool operator==(const LineState&) const = default;
};

struct BookState {
  Book book;
  std::vector<LineState> lines;  // One for each of the book's,
  std::vector<TimedLine> times;  // as here, once they are joined.

  bool operator==(const BookState&) const = default;
};

// The file appears whole or not at all. It leaves out the book's cast and warnings.
void save_state(const BookState& state, const std::filesystem::path& file);

// Nothing if the file is absent. A damaged one is an `io` error.
std::optional<BookState> load_state(const std::filesystem::path& file);

}  // namespace kinevox
