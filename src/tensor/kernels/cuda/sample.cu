// Temperature, top-k, top-p and the draw, in one block for each row and without sorting: each cut is a threshold on the
// logits, found one bit at a time.
#include "tensor/kernels/cuda/common.cuh"

namespace kinevox::cuda {
namespace {

constexpr int kEach = 8;  // Neighbouring logits that a thread holds.

// Orders as the float does.
__device__ unsigned key_of(float value) {
  const unsigned bits = __float_as_uint(value + 0.0F);  // Adding zero turns −0 into +0.
  return bits >> 31 ? ~bits : bits | 0x80000000;
}

// Reductions over the block, whose result every thread gets. Two buffers take turns, so one barrier is enough.
template <int Warps>
class Block {
 public:
  __device__ explicit Block(float (*buffers)[Warps]) : buffers_(buffers) {}

  template <class Combine>
  __device__ float reduce(float value, Combine combine) {
    for (int distance = kWarp / 2; distance > 0; distance /= 2) {
      value = combine(value, __shfl_xor_sync(kAllLanes, value, distance));
    }
    const float* parts = share(value);
    value = parts[0];
    for (int warp = 1; warp < Warps; ++warp) value = combine(value, parts[warp]);
    return value;
  }
  __device__ float sum(float value) {
    return reduce(value, [](float a, float b) { return a + b; });
  }
  __device__ int sum(int value) {
#if __CUDA_ARCH__ >= 800
    const float* parts = share(__int_as_float(__reduce_add_sync(kAllLanes, value)));
    return __reduce_add_sync(kAllLanes, threadIdx.x < Warps ? __float_as_int(parts[threadIdx.x]) : 0);
#else
    return static_cast<int>(sum(static_cast<float>(value)));
#endif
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

  float (*buffers_)[Warps];
  int turn_ = 0;
};

// A threshold that keeps the fewest largest keys whose weights reach `target`.
template <int Warps, class Weight, class Number>
__device__ unsigned threshold(Block<Warps>& block, const unsigned (&keys)[kEach], Weight weight, Number target) {
  unsigned found = 0;
  for (unsigned bit = 1U << 31; bit != 0; bit >>= 1) {
    Number kept = 0;
#pragma unroll
    for (int i = 0; i < kEach; ++i) kept += keys[i] >= (found | bit) ? weight(i) : 0;
    kept = block.sum(kept);
    if (kept >= target) found |= bit;
    if (kept == target) break;
  }
  return found;
}

template <int Warps>
__global__ void __launch_bounds__(Warps* kWarp) sample_kernel(SampleArgs a) {
  __shared__ float buffers[2][Warps];
  let_next_start();
  const int row = blockIdx.x;
  prefetch(a.uniform + row);
  prefetch(a.options + 3 * row);
  wait_for_previous();

  Block<Warps> block(buffers);
  const int first = (threadIdx.y * kWarp + threadIdx.x) * kEach;
  const float uniform = a.uniform[row];
  const float temperature = a.options[3 * row];
  const float top_k = a.options[3 * row + 1];
  const float top_p = a.options[3 * row + 2];
  const float* given = a.logits + size_t(row) * a.count;
  float logits[kEach];
  unsigned keys[kEach];
  float largest = -INFINITY;
#pragma unroll
  for (int i = 0; i < kEach; ++i) logits[i] = first + i < a.count ? given[first + i] : -INFINITY;
#pragma unroll
  for (int i = 0; i < kEach; ++i) {
    keys[i] = key_of(logits[i]);
    largest = fmaxf(largest, logits[i]);
  }
  largest = block.max(largest);

  // Ids are small enough to be exact as floats.
  float id = -kMostLogits;
  if (temperature == 0) {
#pragma unroll
    for (int i = kEach - 1; i >= 0; --i) id = logits[i] == largest ? -(first + i) : id;
    id = -block.max(id);
  } else {
    float weights[kEach];
#pragma unroll
    for (int i = 0; i < kEach; ++i) weights[i] = expf((logits[i] - largest) / temperature);
    const auto keep_from = [&](unsigned least) {
      float own = 0;
#pragma unroll
      for (int i = 0; i < kEach; ++i) own += weights[i] = keys[i] >= least ? weights[i] : 0;
      return own;
    };
    const auto one = [](int) { return 1; };
    const auto weight = [&](int i) { return weights[i]; };
    float own = keep_from(top_k > 0 && top_k < a.count ? threshold(block, keys, one, static_cast<int>(top_k)) : 0);
    if (top_p < 1) own = keep_from(threshold(block, keys, weight, fmaxf(top_p * block.sum(own), 1e-30F)));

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
  if (first == 0) a.ids[row] = min(max(static_cast<int>(id), 0), a.count - 1);
}

}  // namespace

void sample(const SampleArgs& args, Stream stream) {
  constexpr int kMostWarps = kMostLogits / (kEach * kWarp);
  const bool few = args.count <= kMostLogits / 2;
  launch(few ? sample_kernel<kMostWarps / 2> : sample_kernel<kMostWarps>, args.rows,
         dim3(kWarp, few ? kMostWarps / 2 : kMostWarps), 0, stream, args,
         args.rows <= kMostRows ? Carveout::shared : Carveout::any);
}

}  // namespace kinevox::cuda
