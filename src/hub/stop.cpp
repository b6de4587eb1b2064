#include "hub/stop.h"

#include <condition_variable>
#include <mutex>

#include "base/error.h"

namespace kinevox {

void check_stop(const std::stop_token& stop) {
  if (!stop.stop_requested()) return;
  throw Error({.code = ErrorCode::cancelled,
               .cause = "The download was cancelled.",
               .remedy = "Start it again to go on from where it stopped."});
}

void sleep_unless_stopped(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  check_stop(stop);
}

}  // namespace kinevox
