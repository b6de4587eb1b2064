#include "jobs/text_feed.h"

#include <fmt/core.h>

#include <utility>

namespace kinevox {

void TextFeed::add(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  if (waiting_.last) {
    throw Error({.code = ErrorCode::conflict,
                 .field = "text",
                 .cause = "More text came after its end.",
                 .remedy = "Start another request for it."});
  }
  if (text.size() > kMaxTextBytes - total_bytes_) {
    throw Error({.code = ErrorCode::too_large,
                 .field = "text",
                 .cause = fmt::format("The text is longer than {} MiB.", kMaxTextBytes >> 20),
                 .remedy = "Split it into parts."});
  }
  total_bytes_ += text.size();
  waiting_.text += text;
  changed_.notify_all();
}

void TextFeed::end() {
  const std::scoped_lock lock(mutex_);
  waiting_.last = true;
  changed_.notify_all();
}

std::optional<MoreText> TextFeed::take(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait(lock, stop, [&] { return waiting_.last || !waiting_.text.empty(); })) return std::nullopt;
  return MoreText{.text = std::exchange(waiting_.text, {}), .last = waiting_.last};
}

}  // namespace kinevox
