#include "tensor/torch/cuda_streaming.h"

#include <c10/cuda/CUDAStream.h>
#include <sys/mman.h>

namespace kinevox {
namespace {

struct DestroyEvent {
  void operator()(cudaEvent_t event) const noexcept { cudaEventDestroy(event); }
};
using Event = std::unique_ptr<CUevent_st, DestroyEvent>;

Event make_event() {
  cudaEvent_t event = nullptr;
  C10_CUDA_CHECK(cudaEventCreate(&event));
  return Event(event);
}

class SideStream : public CopyStream {
 public:
  explicit SideStream(int slots) {
    for (int slot = 0; slot < slots; ++slot) arrived_.push_back(make_event());
  }
  SideStream(const SideStream&) = delete;
  SideStream& operator=(const SideStream&) = delete;
  ~SideStream() override { cudaStreamSynchronize(side_); }

  void copy(int slot, void* to, const void* from, std::int64_t bytes) override {
    C10_CUDA_CHECK(cudaEventRecord(vacated_.get(), main_));
    C10_CUDA_CHECK(cudaStreamWaitEvent(side_, vacated_.get()));
    if (last_ == nullptr) C10_CUDA_CHECK(cudaEventRecord(began_.get(), side_));
    C10_CUDA_CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, side_));
    last_ = arrived_.at(slot).get();
    C10_CUDA_CHECK(cudaEventRecord(last_, side_));
  }

  void await(int slot) override { C10_CUDA_CHECK(cudaStreamWaitEvent(main_, arrived_.at(slot).get())); }

  double seconds() override {
    if (last_ == nullptr) return 0;
    float milliseconds = 0;
    C10_CUDA_CHECK(cudaEventSynchronize(last_));
    C10_CUDA_CHECK(cudaEventElapsedTime(&milliseconds, began_.get(), last_));
    return milliseconds / 1e3;
  }

 private:
  cudaStream_t main_ = c10::cuda::getCurrentCUDAStream();
  cudaStream_t side_ = c10::cuda::getStreamFromPool();
  Event vacated_ = make_event();
  Event began_ = make_event();
  std::vector<Event> arrived_;
  cudaEvent_t last_ = nullptr;
};

}  // namespace

std::unique_ptr<CopyStream> make_copy_stream(int slots) { return std::make_unique<SideStream>(slots); }

// cudaHostAlloc would fault its pages in on one thread, and libtorch's pinned allocator rounds up to a power of two.
std::shared_ptr<void> make_pinned(std::int64_t bytes, const std::function<void(void*)>& fill) {
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  const std::shared_ptr<void> mapped(memory, [bytes](void* start) { ::munmap(start, bytes); });
  ::madvise(memory, bytes, MADV_HUGEPAGE);
  fill(memory);
  if (cudaHostRegister(memory, bytes, cudaHostRegisterDefault) != cudaSuccess) {
    cudaGetLastError();  // Or the next launch would report it.
    return nullptr;
  }
  return {memory, [mapped](void* start) { cudaHostUnregister(start); }};
}

}  // namespace kinevox
