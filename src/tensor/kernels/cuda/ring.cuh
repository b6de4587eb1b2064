// Slots of shared memory that Hopper's copy engine fills for one thread and that several warps read. The copies hold no
// registers, and do not queue with the loads of another kernel on the same multiprocessor.
#pragma once

#include <cstdint>

#include "tensor/kernels/cuda/common.cuh"

namespace kinevox::cuda {

// It lives in shared memory.
class Ring {
 public:
  static constexpr int kMostSlots = 8;

  struct Turn {
    int slot = 0;
    int lap = 0;  // How often the slot has been filled before.

    __device__ void advance(int slots) {
      if (++slot == slots) slot = 0, ++lap;
    }
  };

  // By one thread, before a barrier of the block.
  __device__ void open(int slots, int readers) {
#if __CUDA_ARCH__ >= 900
    for (int slot = 0; slot < slots; ++slot) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(address(&full_[slot])) : "memory");
      asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address(&free_[slot])), "r"(readers) : "memory");
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
  }

  // The slot is full when so many bytes have been copied.
  __device__ void expect(int slot, unsigned bytes) {
#if __CUDA_ARCH__ >= 900
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address(&full_[slot])), "r"(bytes)
                 : "memory");
#endif
  }

  // The addresses and the size are multiples of 16. What is copied is read once, so it leaves the L2 cache first.
  __device__ void copy(int slot, void* to, const void* from, unsigned bytes) {
#if __CUDA_ARCH__ >= 900
    std::uint64_t policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint [%0], [%1], %2, [%3], %4;" ::
            "r"(address(to)),
        "l"(from), "r"(bytes), "r"(address(&full_[slot])), "l"(policy)
        : "memory");
#endif
  }

  // Likewise two values, to the same place and slot of block `rank` of the cluster, which has opened its ring.
  __device__ void send(int slot, unsigned rank, void* to, float2 values) {
#if __CUDA_ARCH__ >= 900
    const auto there = [&](const void* here) {
      unsigned mapped;
      asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(address(here)), "r"(rank));
      return mapped;
    };
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.f32 [%0], {%1, %2}, [%3];" ::"r"(there(to)),
        "f"(values.x), "f"(values.y), "r"(there(&full_[slot]))
        : "memory");
#endif
  }

  // By one lane of each reading warp.
  __device__ void release(int slot) {
#if __CUDA_ARCH__ >= 900
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address(&free_[slot])) : "memory");
#endif
  }

  // How many of the first slots have been filled once, without waiting. By a whole warp, before it releases any.
  __device__ int landed(int slots) const {
    unsigned done = 0;
#if __CUDA_ARCH__ >= 900
    if (const int lane = threadIdx.x % kWarp; lane < slots) {
      asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                   : "=r"(done)
                   : "r"(address(&full_[lane]))
                   : "memory");
    }
#endif
    __syncwarp();
    return __ffs(__ballot_sync(kAllLanes, done == 0)) - 1;
  }

  __device__ void await_full(Turn turn) { await(&full_[turn.slot], turn.lap); }
  __device__ void await_free(Turn turn) { await(&free_[turn.slot], turn.lap - 1); }

 private:
  __device__ static unsigned address(const void* shared) { return __cvta_generic_to_shared(shared); }

  __device__ static void await(const std::uint64_t* barrier, int lap) {
#if __CUDA_ARCH__ >= 900
    unsigned done;
    do {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                   : "=r"(done)
                   : "r"(address(barrier)), "r"(lap & 1)
                   : "memory");
    } while (done == 0);
#endif
  }

  std::uint64_t full_[kMostSlots], free_[kMostSlots];
};

}  // namespace kinevox::cuda
