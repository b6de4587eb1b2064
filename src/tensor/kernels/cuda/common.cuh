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

// Of the current GPU.
inline int attribute(cudaDeviceAttr which) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

inline bool overlaps() { return attribute(cudaDevAttrComputeCapabilityMajor) >= 9; }

// How a multiprocessor divides its memory between the L1 cache and shared memory. Kernels that are to run side by side
// must agree, and those of one stream's step take all that they can as shared memory.
enum class Carveout { any, shared };

// A `cluster` is so many blocks along x. It is 1 before Hopper.
template <class Args>
void launch(void (*kernel)(Args), dim3 grid, dim3 block, size_t shared_bytes, Stream stream, const Args& args,
            Carveout carveout = Carveout::any, unsigned cluster = 1) {
  cudaLaunchAttribute options[3] = {};
  unsigned count = 0;
  const auto option = [&](cudaLaunchAttributeID id) -> cudaLaunchAttributeValue& {
    options[count].id = id;
    return options[count++].val;
  };
  if (overlaps()) {
    option(cudaLaunchAttributeProgrammaticStreamSerialization).programmaticStreamSerializationAllowed = 1;
    if (carveout == Carveout::shared) {
      option(cudaLaunchAttributePreferredSharedMemoryCarveout).sharedMemCarveout = cudaSharedmemCarveoutMaxShared;
    }
    if (cluster > 1) option(cudaLaunchAttributeClusterDimension).clusterDim = {cluster, 1, 1};
  }
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, options, count};
  check(cudaLaunchKernelEx(&config, kernel, args));
}

constexpr __host__ __device__ int divide_up(int count, int divisor) { return (count + divisor - 1) / divisor; }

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

// Likewise, for a run of memory whose address and size are multiples of 16.
__device__ inline void prefetch(const void* address, unsigned bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address), "r"(bytes));
#endif
}

__device__ inline float widen(Bf16 value) { return __uint_as_float(unsigned{value} << 16); }

// Every lane gets the result.
__device__ inline float warp_sum(float value) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2) value += __shfl_xor_sync(kAllLanes, value, distance);
  return value;
}

// Of several values side by side, which takes little longer than one.
template <int Count>
__device__ void warp_sums(float (&values)[Count]) {
#pragma unroll
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
#pragma unroll
    for (float& value : values) value += __shfl_xor_sync(kAllLanes, value, distance);
  }
}

__device__ inline float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

}  // namespace kinevox::cuda
