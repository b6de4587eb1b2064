// kPack activations as float32 in registers, moved to and from memory in 16-byte accesses.
#pragma once

#include <cuda_bf16.h>

#include "tensor/kernels/cuda/common.cuh"
#include "tensor/kernels/cuda/video.h"

namespace kinevox::cuda {

struct Pack {
  float v[kPack];
};

__device__ inline float widen(float value) { return value; }

__device__ inline Pack load(const float* from) {
  const float4 a = reinterpret_cast<const float4*>(from)[0];
  const float4 b = reinterpret_cast<const float4*>(from)[1];
  return {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
}

__device__ inline Pack load(const Bf16* from) {
  const uint4 bits = *reinterpret_cast<const uint4*>(from);
  const auto low = [](unsigned pair) { return __uint_as_float(pair << 16); };
  const auto high = [](unsigned pair) { return __uint_as_float(pair & 0xFFFF0000); };
  return {low(bits.x), high(bits.x), low(bits.y), high(bits.y), low(bits.z), high(bits.z), low(bits.w), high(bits.w)};
}

__device__ inline void store(const Pack& p, float* to) {
  reinterpret_cast<float4*>(to)[0] = {p.v[0], p.v[1], p.v[2], p.v[3]};
  reinterpret_cast<float4*>(to)[1] = {p.v[4], p.v[5], p.v[6], p.v[7]};
}

__device__ inline void store(const Pack& p, Bf16* to) {
  const auto pair = [&](int i) {
    const __nv_bfloat162_raw rounded = __floats2bfloat162_rn(p.v[i], p.v[i + 1]);
    return rounded.x | unsigned{rounded.y} << 16;
  };
  *reinterpret_cast<uint4*>(to) = {pair(0), pair(2), pair(4), pair(6)};
}

template <class T>
__device__ Pack load(const Tokens& x, std::int64_t token, int column) {
  return load(static_cast<const T*>(x.data) + token * x.stride + column);
}

__device__ inline float sum_of_squares(const Pack& p) {
  float sum = 0;
  for (const float value : p.v) sum += value * value;
  return sum;
}

// For kernels in which a thread takes one pack of the tokens.
inline constexpr int kPackThreads = 256;

inline unsigned blocks_for(std::int64_t threads) { return (threads + kPackThreads - 1) / kPackThreads; }

inline unsigned blocks_for_packs(const Tokens& x) { return blocks_for(x.count * (x.width / kPack)); }

__device__ inline std::int64_t thread_number() { return std::int64_t{blockIdx.x} * kPackThreads + threadIdx.x; }

struct Place {
  std::int64_t token;  // It may be past the last.
  int column;
};

__device__ inline Place place_of_thread(const Tokens& x) {
  const int packs = x.width / kPack;
  return {thread_number() / packs, static_cast<int>(thread_number() % packs) * kPack};
}

}  // namespace kinevox::cuda
