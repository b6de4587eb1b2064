// Clocks and ranks for the small programs that benchmarks run.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <vector>

namespace kinevox {

inline double now_in_milliseconds() {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// The value that `share` of them are below.
inline double percentile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(std::min(static_cast<std::size_t>(share * static_cast<double>(values.size())), values.size() - 1));
}

// After one round that is not timed.
template <class Work>
double median_milliseconds(int rounds, const Work& work) {
  work();
  std::vector<double> times;
  for (int round = 0; round < rounds; ++round) {
    const double start = now_in_milliseconds();
    work();
    times.push_back(now_in_milliseconds() - start);
  }
  return percentile(times, 0.5);
}

}  // namespace kinevox
