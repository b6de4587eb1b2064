#pragma once

#include <chrono>
#include <functional>
#include <thread>

#include "base/stopwatch.h"

namespace kinevox {

// False if it has not come true in that time.
inline bool wait_until(const std::function<bool()>& condition, double seconds) {
  for (const Stopwatch clock; !condition(); std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    if (clock.seconds() > seconds) return false;
  }
  return true;
}

}  // namespace kinevox
