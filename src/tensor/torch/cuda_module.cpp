#include "tensor/torch/cuda_module.h"

#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAGuard.h>

#include <memory>

namespace kinevox {
namespace {

class Module : public CudaModule {
 public:
  std::vector<Gpu> gpus() override {
    int count = 0;
    C10_CUDA_CHECK(cudaGetDeviceCount(&count));
    std::vector<Gpu> gpus;
    for (int index = 0; index < count; ++index) {
      cudaDeviceProp properties{};
      C10_CUDA_CHECK(cudaGetDeviceProperties(&properties, index));
      if (properties.major * 10 + properties.minor < kOldestArchitecture) continue;
      gpus.push_back({.device = {.kind = Device::Kind::cuda, .index = index},
                      .name = properties.name,
                      .total_bytes = static_cast<std::int64_t>(properties.totalGlobalMem)});
    }
    return gpus;
  }

  void select(int index) override { c10::cuda::set_device(static_cast<c10::DeviceIndex>(index)); }

  void synchronize() override { c10::cuda::getCurrentCUDAStream().synchronize(); }

  std::function<void()> record(const std::function<void()>& work) override {
    synchronize();
    // The default stream cannot be recorded. The first run lets libraries set themselves up on the other one.
    const c10::cuda::CUDAStreamGuard stream(c10::cuda::getStreamFromPool());
    work();
    synchronize();
    // A graph's memory is a pool of its own, which the allocator would otherwise keep after the graph has gone.
    c10::cuda::CUDACachingAllocator::emptyCache();
    auto graph = std::make_shared<at::cuda::CUDAGraph>();
    graph->capture_begin();
    work();
    graph->capture_end();
    return [graph] { graph->replay(); };
  }

  void run(const cuda::LinearArgs& args) override { cuda::linear(args, stream()); }
  void run(const AttentionArgs& args) override { cuda::attend(args, stream()); }
  void run(const cuda::SampleArgs& args) override { cuda::sample(args, stream()); }
  void run(const cuda::RowsArgs& args) override { cuda::take_rows(args, stream()); }

 private:
  static constexpr int kOldestArchitecture = 75;  // Turing, the first that CUDA 13 supports.

  static cuda::Stream stream() { return c10::cuda::getCurrentCUDAStream().stream(); }
};

}  // namespace

extern "C" CudaModule* kinevox_cuda_module() {
  static Module module;
  return &module;
}

}  // namespace kinevox
