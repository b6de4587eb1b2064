// All that needs libtorch_cuda, which takes half a second and 350 MB to load. It is a shared module, opened only on a
// machine that has an NVIDIA driver and only when a GPU is asked for.
#pragma once

#include <functional>
#include <future>
#include <memory>
#include <vector>

#include "tensor/engine.h"
#include "tensor/kernels/cuda/gguf.h"
#include "tensor/kernels/cuda/kernels.h"
#include "tensor/kernels/cuda/video.h"
#include "tensor/torch/gpu_memory.h"

namespace kinevox {

// Copies to a GPU that run beside its kernels. Destroying it waits for them.
class CopyStream {
 public:
  virtual ~CopyStream() = default;

  // The copy starts when the kernels launched so far have ended.
  virtual void copy(int slot, void* to, const void* from, std::int64_t bytes) = 0;

  // Kernels launched from now on wait for the slot's last copy.
  virtual void await(int slot) = 0;

  // From the start of the first copy to the end of the last, which this waits for.
  virtual double seconds() = 0;
};

// Bytes on their way from ordinary memory to a GPU.
struct HostCopy {
  void* to;
  const void* from;
  std::int64_t bytes;
  int file = -1;  // If `from` is mapped: that file, and the place in it.
  std::int64_t offset = 0;
};

class CudaModule : public GpuMemory {
 public:
  // Throws if the driver cannot be used.
  virtual std::vector<Gpu> gpus() = 0;

  // Makes a GPU this thread's current one. What follows runs on it.
  virtual void select(int index) = 0;

  virtual bool has_bf16_attention() = 0;
  virtual bool has_fp8_products() = 0;

  // The most rows for which cuda::product() is faster than cuBLAS in float32; 0 if the GPU cannot run it.
  virtual std::int64_t most_product_rows() = 0;

  // Host memory that `fill` has written and that is then pinned, or null if the system refuses.
  virtual std::shared_ptr<void> pinned(std::int64_t bytes, const std::function<void(void*)>& fill) = 0;
  virtual std::unique_ptr<CopyStream> copy_stream(int slots) = 0;

  // Waits for the kernels launched so far, and starts the copies. The first call says how many threads may serve them.
  virtual std::future<void> upload(const std::vector<HostCopy>& copies, int threads) = 0;

  // Records the kernels that `work` launches, and gives the function that launches them all again.
  virtual std::function<void()> record(const std::function<void()>& work) = 0;

  virtual void run(const cuda::LinearArgs& args) = 0;
  virtual void run(const cuda::ProductArgs& args) = 0;
  virtual void run(const cuda::SnakeArgs& args) = 0;
  virtual void run(const AttentionArgs& args) = 0;
  virtual void run(const SampleArgs& args) = 0;
  virtual void run(const cuda::RowsArgs& args) = 0;
  virtual void run(const cuda::ModulateArgs& args) = 0;
  virtual void run(const cuda::AddGatedArgs& args) = 0;
  virtual void run(const cuda::RotateArgs& args) = 0;
  virtual void run(const cuda::GateHeadsArgs& args) = 0;
  virtual void run(const cuda::ToFp8Args& args) = 0;
  virtual void run(const cuda::WidenArgs& args) = 0;
  virtual void run(const cuda::GgufArgs& args) = 0;
  virtual void run(const cuda::PixelNormArgs& args) = 0;
  virtual void run(const cuda::AddBiasArgs& args) = 0;
};

// The module, with GPU `index` selected. open_device() has been called for it.
CudaModule& cuda_module(int index);

// The module's one export.
extern "C" CudaModule* kinevox_cuda_module();

}  // namespace kinevox
