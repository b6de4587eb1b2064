// Launching with overlap, and small device helpers.
//
// From Hopper on, a kernel may start while the one before it still runs (programmatic dependent launch). Ours use that
// time to fetch weights. Each calls let_next_start() at once, and wait_for_previous() before it reads an activation or
// writes anything. On older GPUs both do nothing, and kernels run in turn.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "tensor/kernels/cuda/kernels.h"

namespace kinevox::cuda {

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

template <class Args>
void launch(void (*kernel)(Args), dim3 grid, dim3 block, size_t shared_bytes, Stream stream, const Args& args) {
  int device = 0;
  int major = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device));
  cudaLaunchAttribute overlap{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, &overlap, major >= 9 ? 1U : 0U};
  check(cudaLaunchKernelEx(&config, kernel, args));
}

__device__ inline void let_next_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ inline void wait_for_previous() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// A hint, so it is safe before wait_for_previous().
__device__ inline void prefetch(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

__device__ inline float widen(Bf16 value) { return __uint_as_float(unsigned{value} << 16); }

// Every lane gets the result.
__device__ inline float warp_sum(float value) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(kAllLanes, value, distance);
  return value;
}

__device__ inline float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

}  // namespace kinevox::cuda
