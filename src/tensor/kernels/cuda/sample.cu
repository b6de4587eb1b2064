// Temperature, top-k, top-p and the draw, in one block and without sorting: each cut is a threshold on the logits,
// found one bit at a time.
#include "tensor/kernels/cuda/common.cuh"

namespace kinevox::cuda {
namespace {

constexpr int kWarps = 8;
constexpr int kEach = kMostLogits / (kWarps * kWarp);  // Neighbouring logits that a thread holds.

// Orders as the float does.
__device__ unsigned key_of(float value) {
  const unsigned bits = __float_as_uint(value + 0.0F);  // Adding zero turns −0 into +0.
  return bits >> 31 ? ~bits : bits | 0x80000000;
}

// Reductions over the block, whose result every thread gets. Two buffers take turns, so one barrier is enough.
class Block {
 public:
  __device__ explicit Block(float (*buffers)[kWarps]) : buffers_(buffers) {}

  template <class Combine>
  __device__ float reduce(float value, Combine combine) {
    for (int distance = kWarp / 2; distance > 0; distance /= 2) {
      value = combine(value, __shfl_xor_sync(kAllLanes, value, distance));
    }
    const float* parts = share(value);
    value = parts[0];
    for (int warp = 1; warp < kWarps; ++warp) value = combine(value, parts[warp]);
    return value;
  }
  __device__ float sum(float value) {
    return reduce(value, [](float a, float b) { return a + b; });
  }
  __device__ float max(float value) {
    return reduce(value, [](float a, float b) { return fmaxf(a, b); });
  }

  // The sum over the threads before this one.
  __device__ float sum_before(float value) {
    for (int distance = 1; distance < kWarp; distance *= 2) {
      const float other = __shfl_up_sync(kAllLanes, value, distance);
      if (threadIdx.x >= distance) value += other;
    }
    const float* parts = share(value);
    const float previous = __shfl_up_sync(kAllLanes, value, 1);
    float before = threadIdx.x > 0 ? previous : 0;
    for (int warp = 0; warp < threadIdx.y; ++warp) before += parts[warp];
    return before;
  }

 private:
  // The value of each warp's last lane.
  __device__ const float* share(float value) {
    turn_ ^= 1;
    if (threadIdx.x == kWarp - 1) buffers_[turn_][threadIdx.y] = value;
    __syncthreads();
    return buffers_[turn_];
  }

  float (*buffers_)[kWarps];
  int turn_ = 0;
};

// A threshold that keeps the fewest largest keys whose weights reach `target`.
template <class Weight>
__device__ unsigned threshold(Block& block, const unsigned (&keys)[kEach], Weight weight, float target) {
  unsigned found = 0;
  for (unsigned bit = 1U << 31; bit != 0; bit >>= 1) {
    float kept = 0;
#pragma unroll
    for (int i = 0; i < kEach; ++i) kept += keys[i] >= (found | bit) ? weight(i) : 0;
    kept = block.sum(kept);
    if (kept >= target) found |= bit;
    if (kept == target) break;
  }
  return found;
}

__global__ void __launch_bounds__(kWarps* kWarp) sample_kernel(SampleArgs a) {
  __shared__ float buffers[2][kWarps];
  let_next_start();
  prefetch(a.uniform);
  wait_for_previous();

  Block block(buffers);
  const int first = (threadIdx.y * kWarp + threadIdx.x) * kEach;
  const float uniform = *a.uniform;
  float logits[kEach];
  unsigned keys[kEach];
  float largest = -INFINITY;
#pragma unroll
  for (int i = 0; i < kEach; ++i) logits[i] = first + i < a.count ? a.logits[first + i] : -INFINITY;
#pragma unroll
  for (int i = 0; i < kEach; ++i) {
    keys[i] = key_of(logits[i]);
    largest = fmaxf(largest, logits[i]);
  }
  largest = block.max(largest);

  // Ids are small enough to be exact as floats.
  float id = -kMostLogits;
  if (a.temperature == 0) {
#pragma unroll
    for (int i = kEach - 1; i >= 0; --i) id = logits[i] == largest ? -(first + i) : id;
    id = -block.max(id);
  } else {
    float weights[kEach];
#pragma unroll
    for (int i = 0; i < kEach; ++i) weights[i] = expf((logits[i] - largest) / a.temperature);
    const auto keep_from = [&](unsigned least) {
      float own = 0;
#pragma unroll
      for (int i = 0; i < kEach; ++i) own += weights[i] = keys[i] >= least ? weights[i] : 0;
      return own;
    };
    const auto one = [](int) { return 1.0F; };
    const auto weight = [&](int i) { return weights[i]; };
    float own = keep_from(a.top_k > 0 && a.top_k < a.count ? threshold(block, keys, one, a.top_k) : 0);
    if (a.top_p < 1) own = keep_from(threshold(block, keys, weight, fmaxf(a.top_p * block.sum(own), 1e-30F)));

    // The last kept token that starts at or before the draw. Rounding cannot make this one that was cut.
    const float draw = uniform * block.sum(own);
    float before = block.sum_before(own);
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      if (weights[i] > 0 && before <= draw) id = first + i;
      before += weights[i];
    }
    id = block.max(id);
  }
  if (first == 0) *a.id = min(max(static_cast<int>(id), 0), a.count - 1);
}

}  // namespace

void sample(const SampleArgs& args, Stream stream) { launch(sample_kernel, 1, dim3(kWarp, kWarps), 0, stream, args); }

}  // namespace kinevox::cuda
