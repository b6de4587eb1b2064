// Telling the user how a job is going.
#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <string>

#include "base/stopwatch.h"
#include "cli/console.h"

namespace kinevox {

inline std::string format_seconds(double seconds) {
  if (seconds < 60) return fmt::format("{:.1f} s", seconds);
  const auto whole = static_cast<std::int64_t>(seconds);
  return whole < 3600 ? fmt::format("{} min {} s", whole / 60, whole % 60)
                      : fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

inline void print_warning(const std::string& text) { print_note("Warning: " + text); }

// A line that is redrawn on a terminal. A log gets one now and then, and none from a short run.
class StatusLine {
 public:
  void show(std::string_view text) {
    if (terminal_) {
      // With wrapping off, a line wider than the window is cut instead of scrolling.
      std::fputs(fmt::format("\r\033[?7l{}\033[K\033[?7h", text).c_str(), stderr);
    } else if (clock_.seconds() >= next_line_at_) {
      print_note(text);
      next_line_at_ = clock_.seconds() + 10;
    }
  }

  // The next line goes to a log too, however soon.
  void begin_phase() { next_line_at_ = 0; }

 private:
  bool terminal_ = can_redraw();
  Stopwatch clock_;
  double next_line_at_ = 2;
};

}  // namespace kinevox
