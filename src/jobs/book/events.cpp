#include "jobs/book/events.h"

#include <fmt/core.h>

namespace kinevox {

std::string_view to_string(BookProgress::Phase phase) {
  constexpr std::array<std::string_view, 3> kNames = {"reading", "speaking", "joining"};
  return kNames.at(static_cast<std::size_t>(phase));
}

std::string describe(const BookProgress& progress) {
  if (progress.phase == BookProgress::Phase::reading) return "";
  std::string text = fmt::format("{} of {} lines", progress.done, progress.total);
  if (progress.reused > 0) text += fmt::format(", {} reused", progress.reused);
  if (progress.flagged > 0) text += fmt::format(", {} flagged", progress.flagged);
  return text;
}

}  // namespace kinevox
