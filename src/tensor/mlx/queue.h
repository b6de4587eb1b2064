// When MLX computes. Its operations only build a graph, and ours are written as if each ran at once. So the results
// that are still wanted are handed to the device a piece at a time, while the host builds the next piece. That keeps a
// GPU busy through a frame of speech, bounds what a graph holds, and keeps each submission short: macOS kills one that
// holds up the display.
#pragma once

#include <mlx/array.h>

#include <cstdint>
#include <memory>

namespace mx = mlx::core;

namespace kinevox::queue {

struct Work {
  double flops = 0;
  double bytes = 0;  // Of the results, and of what is held while they are made.
};

// In how many pieces to do `work`, so that none is more than the device is given at once. At least 1.
std::int64_t pieces_of(const Work& work);

// From now on everything runs on the GPU, which shares the host's memory. Until then it runs on the CPU.
void use_gpu();
bool on_gpu();

// Comes before a thread's operations. Without it, MLX would give each thread a stream that no other can use.
void enter();

// Notes a result, which is computed with the next piece unless it has been dropped by then.
void add(const std::shared_ptr<const mx::array>& result, const Work& work);

// Hands over what has been added.
void submit();

// Waits until `x` has its values.
void finish(mx::array& x);

// Waits until all that has been added is done, and its scratch memory freed.
void drain();

}  // namespace kinevox::queue
