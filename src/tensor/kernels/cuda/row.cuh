// For kernels in which a block takes a token, and each thread holds two packs of it.
#pragma once

#include <cuda_fp8.h>

#include <cfloat>

#include "tensor/kernels/cuda/pack.cuh"

namespace kinevox::cuda {

inline int row_threads(const Tokens& x) { return (x.width / (2 * kPack) + kWarp - 1) / kWarp * kWarp; }

// Every thread gets the result. Combining with 0 must change nothing.
template <class Combine>
__device__ float block_reduce(float value, Combine combine) {
  __shared__ float partial[kWarp];
  const auto across_warp = [&](float v) {
    for (int distance = kWarp / 2; distance > 0; distance /= 2) v = combine(v, __shfl_xor_sync(kAllLanes, v, distance));
    return v;
  };
  const int lane = threadIdx.x % kWarp;
  value = across_warp(value);
  __syncthreads();  // An earlier result may still be being read.
  if (lane == 0) partial[threadIdx.x / kWarp] = value;
  __syncthreads();
  return across_warp(lane < blockDim.x / kWarp ? partial[lane] : 0);
}

__device__ inline float block_sum(float value) {
  return block_reduce(value, [](float a, float b) { return a + b; });
}

template <class T>
__device__ float gate_at(const HeadGates& gates, std::int64_t token, int column) {
  const float logit = widen(static_cast<const T*>(gates.logits)[token * gates.stride + column / gates.head_dim]);
  return 2 / (1 + expf(-logit));
}

// Rounds the block's token and writes it. A thread has a pack from each half, or zeros if it is past the first half.
// A value that is not finite becomes the code for NaN.
__device__ inline void store_fp8(const Pack (&x)[2], int width, const Fp8Rows& out) {
  float largest = 0;
  for (int i = 0; i < kPack; ++i) largest = fmaxf(largest, fmaxf(fabsf(x[0].v[i]), fabsf(x[1].v[i])));
  largest = block_reduce(largest, [](float a, float b) { return fmaxf(a, b); });
  const float scale = fmaxf(largest / kLargestFp8, FLT_MIN);
  const float inverse = 1 / scale;
  const std::int64_t token = blockIdx.x;
  const int first = threadIdx.x * kPack;
  if (first >= width / 2) return;
  if (first == 0) out.scales[token] = scale;
  for (int h = 0; h < 2; ++h) {
    const auto pair = [&](int i) -> unsigned {
      return __nv_cvt_float2_to_fp8x2({x[h].v[i] * inverse, x[h].v[i + 1] * inverse}, __NV_SATFINITE, __NV_E4M3);
    };
    *reinterpret_cast<uint2*>(out.codes + token * width + first + h * (width / 2)) = {pair(0) | pair(2) << 16,
                                                                                      pair(4) | pair(6) << 16};
  }
}

}  // namespace kinevox::cuda
