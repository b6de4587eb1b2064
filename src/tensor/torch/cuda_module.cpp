#include "tensor/torch/cuda_module.h"

#include <ATen/Context.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAFunctions.h>
#include <c10/cuda/CUDAGuard.h>

#include <algorithm>
#include <memory>

#include "tensor/torch/cuda_streaming.h"

// From ATen/cuda/CUDAContextLight.h, which needs the headers of every CUDA library.
namespace at::cuda {
void clearCublasWorkspaces();
}  // namespace at::cuda

namespace kinevox {
namespace {

namespace allocator = c10::cuda::CUDACachingAllocator;

std::string uuid_of(const cudaDeviceProp& properties) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    const auto byte = static_cast<unsigned char>(properties.uuid.bytes[i]);
    text += {kDigits[byte >> 4], kDigits[byte & 15]};
  }
  return text;
}

class Module : public CudaModule {
 public:
  Module() {
    at::Context& context = at::globalContext();
    context.setAllowTF32CuDNN(false);  // Float32 means float32.
    // cuDNN's attention is 1.7 times as fast as the flash kernel on Hopper.
    const auto number = [](at::SDPBackend backend) { return static_cast<std::int64_t>(backend); };
    using enum at::SDPBackend;
    context.setSDPPriorityOrder({number(cudnn_attention), number(flash_attention), number(efficient_attention),
                                 number(math), number(overrideable)});
  }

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
                      .total_bytes = static_cast<std::int64_t>(properties.totalGlobalMem),
                      .uuid = uuid_of(properties)});
    }
    return gpus;
  }

  void select(int index) override { c10::cuda::set_device(static_cast<c10::DeviceIndex>(index)); }

  void synchronize() override { c10::cuda::getCurrentCUDAStream().synchronize(); }

  bool has_bf16_attention() override { return architecture() >= 80; }

  bool has_fp8_products() override { return architecture() >= 89; }

  // It takes three TF32 products for one. Only on the data centres' chips are those many times as fast as float32's.
  std::int64_t most_product_rows() override {
    if (architecture() < 80) return 0;
    return architecture() % 10 == 0 && architecture() <= 100 ? cuda::kMostProductRows : cuda::kMostDecodedRows;
  }

  std::int64_t available_memory() override {
    const auto stats = allocator::getDeviceStats(allocator_device());
    return driver_memory().free + stats.reserved_bytes[kAllPools].current - stats.allocated_bytes[kAllPools].current;
  }

  std::int64_t peak_memory() override {
    return allocator::getDeviceStats(allocator_device()).reserved_bytes[kAllPools].peak;
  }

  void reset_peak_memory() override { allocator::resetPeakStats(allocator_device()); }

  AllocatorMemory allocator_memory() override {
    const auto stats = allocator::getDeviceStats(allocator_device());
    const auto& allocated = stats.allocated_bytes[kAllPools];
    return {.active = allocated.current,
            .cache = stats.reserved_bytes[kAllPools].current - allocated.current,
            .peak = allocated.peak};
  }

  void release_memory() override { allocator::emptyCache(); }

  void limit_memory(std::int64_t bytes) override {
    const double share = static_cast<double>(bytes) / static_cast<double>(driver_memory().total);
    allocator::setMemoryFraction(std::min(share, 1.0), allocator_device());
  }

  std::shared_ptr<void> pinned(std::int64_t bytes, const std::function<void(void*)>& fill) override {
    return make_pinned(bytes, fill);
  }

  std::unique_ptr<CopyStream> copy_stream(int slots) override { return make_copy_stream(slots); }

  std::future<void> upload(const std::vector<HostCopy>& copies, int threads) override {
    synchronize();  // The allocator gives out memory that those kernels may still use.
    return start_upload(copies, threads);
  }

  std::function<void()> record(const std::function<void()>& work) override {
    synchronize();
    // The default stream cannot be recorded. The first run lets libraries set themselves up on the other one.
    const c10::cuda::CUDAStreamGuard stream(c10::cuda::getStreamFromPool());
    work();
    synchronize();
    // libtorch keeps a workspace for cuBLAS on each stream. A graph must have its own, which goes when it does.
    at::cuda::clearCublasWorkspaces();
    // A graph's memory is a pool of its own, which the allocator would otherwise keep after the graph has gone.
    allocator::emptyCache();
    auto graph = std::make_shared<at::cuda::CUDAGraph>();
    graph->capture_begin();
    work();
    graph->capture_end();
    at::cuda::clearCublasWorkspaces();
    return [graph] { graph->replay(); };
  }

  void run(const cuda::LinearArgs& args) override { cuda::linear(args, stream()); }
  void run(const cuda::ProductArgs& args) override { cuda::product(args, stream()); }
  void run(const cuda::SnakeArgs& args) override { cuda::snake(args, stream()); }
  void run(const AttentionArgs& args) override { cuda::attend(args, stream()); }
  void run(const SampleArgs& args) override { cuda::sample(args, stream()); }
  void run(const cuda::RowsArgs& args) override { cuda::take_rows(args, stream()); }
  void run(const cuda::ModulateArgs& args) override { cuda::modulate(args, stream()); }
  void run(const cuda::AddGatedArgs& args) override { cuda::add_gated(args, stream()); }
  void run(const cuda::RotateArgs& args) override { cuda::norm_and_rotate(args, stream()); }
  void run(const cuda::GateHeadsArgs& args) override { cuda::gate_heads(args, stream()); }
  void run(const cuda::ToFp8Args& args) override { cuda::to_fp8(args, stream()); }
  void run(const cuda::WidenArgs& args) override { cuda::widen_weights(args, stream()); }
  void run(const cuda::GgufArgs& args) override { cuda::widen_gguf(args, stream()); }
  void run(const cuda::PixelNormArgs& args) override { cuda::pixel_norm_silu(args, stream()); }
  void run(const cuda::AddBiasArgs& args) override { cuda::add_bias(args, stream()); }

 private:
  static constexpr int kOldestArchitecture = 75;  // Turing, the first that CUDA 13 supports.

  static constexpr auto kAllPools = static_cast<std::size_t>(c10::CachingAllocator::StatType::AGGREGATE);

  // Of the current GPU.
  static int architecture() {
    int major = 0;
    int minor = 0;
    C10_CUDA_CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, c10::cuda::current_device()));
    C10_CUDA_CHECK(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, c10::cuda::current_device()));
    return major * 10 + minor;
  }

  struct DriverMemory {
    std::int64_t free, total;
  };

  static DriverMemory driver_memory() {
    std::size_t free = 0;
    std::size_t total = 0;
    C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
    return {static_cast<std::int64_t>(free), static_cast<std::int64_t>(total)};
  }

  // The current GPU. libtorch would set its allocator up only for the first tensor.
  static c10::DeviceIndex allocator_device() {
    at::globalContext().lazyInitDevice(at::kCUDA);
    return c10::cuda::current_device();
  }

  static cuda::Stream stream() { return c10::cuda::getCurrentCUDAStream().stream(); }
};

}  // namespace

extern "C" CudaModule* kinevox_cuda_module() {
  static Module module;
  return &module;
}

}  // namespace kinevox
