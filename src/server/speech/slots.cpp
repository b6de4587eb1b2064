#include "server/speech/slots.h"

#include <chrono>

#include "base/error.h"

namespace kinevox::speech {

void Slots::GiveBack::operator()(Slots* slots) const {
  const std::scoped_lock lock(slots->mutex_);
  ++slots->free_;
  slots->changed_.notify_all();
}

Slot Slots::take(const std::stop_token& stop, std::optional<double> seconds) {
  std::unique_lock lock(mutex_);
  const auto place = line_.insert(line_.end(), nullptr);
  const auto has_turn = [&] { return free_ > 0 && place == line_.begin(); };
  const bool served = seconds ? changed_.wait_for(lock, stop, std::chrono::duration<double>(*seconds), has_turn)
                              : changed_.wait(lock, stop, has_turn);
  line_.erase(place);
  changed_.notify_all();
  if (stop.stop_requested()) throw Error({.code = ErrorCode::cancelled, .cause = "The request was cancelled."});
  if (!served) {
    throw Error({.code = ErrorCode::busy,
                 .cause = "The server is speaking for as many clients as it takes at once.",
                 .remedy = "Try again shortly, or start it with a higher --max-concurrent-requests."});
  }
  --free_;
  return Slot(this);
}

}  // namespace kinevox::speech
