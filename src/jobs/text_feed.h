#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string_view>

#include "request/messages.h"

namespace kinevox {

// The text of one request for speech that follows the request's own, as it comes. Thread-safe.
class TextFeed {
 public:
  // UTF-8, cut anywhere between characters. It never waits. More than kMaxTextBytes in all is too_large, and text after
  // the end is a conflict.
  void add(std::string_view text);
  void end();

  // Waits for what has come since the last call. Nothing on `stop`.
  std::optional<MoreText> take(const std::stop_token& stop);

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  MoreText waiting_;
  std::size_t total_bytes_ = 0;
};

}  // namespace kinevox
