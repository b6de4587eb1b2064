// The kernels' threads.
//
// A frame of speech is five hundred parallel loops of a tenth of a millisecond. OpenMP ends each by waiting for every
// thread, so one other busy program on the machine made a frame twenty times slower. Here the caller waits only for
// shares that were taken, and does the rest itself.
#pragma once

#include <cstdint>
#include <functional>

namespace kinevox::cpu {

// Counting the caller's. The default is one for each processor. It can be set only before the first loop.
int thread_count();
void set_thread_count(int count);

// Calls `work` once for each share from 0 to `shares`, in order of starting. `work` must not throw or start a loop.
void parallel_for(std::int64_t shares, bool worth_threads, const std::function<void(std::int64_t)>& work);

}  // namespace kinevox::cpu
