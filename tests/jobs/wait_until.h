#pragma once

#include <chrono>
#include <functional>
#include <thread>

#include "base/stopwatch.h"

namespace kinevox {

// False if `condition` is not true within a minute.
inline bool wait_until(const std::function<bool()>& condition) {
  for (const Stopwatch waited; !condition(); std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    if (waited.seconds() > 60) return false;
  }
  return true;
}

}  // namespace kinevox
