// All that needs libtorch_cuda, which takes half a second and 350 MB to load. It is a shared module, opened only on a
// machine that has an NVIDIA driver and only when a GPU is asked for.
#pragma once

#include <functional>
#include <vector>

#include "tensor/engine.h"
#include "tensor/kernels/cuda/kernels.h"

namespace kinevox {

class CudaModule {
 public:
  virtual ~CudaModule() = default;

  // Throws if the driver cannot be used.
  virtual std::vector<Gpu> gpus() = 0;

  // Makes a GPU this thread's current one. What follows runs on it.
  virtual void select(int index) = 0;
  virtual void synchronize() = 0;

  // Records the kernels that `work` launches, and gives the function that launches them all again.
  virtual std::function<void()> record(const std::function<void()>& work) = 0;

  virtual void run(const cuda::LinearArgs& args) = 0;
  virtual void run(const AttentionArgs& args) = 0;
  virtual void run(const cuda::SampleArgs& args) = 0;
  virtual void run(const cuda::RowsArgs& args) = 0;
};

// The module, with GPU `index` selected. open_device() has been called for it.
CudaModule& cuda_module(int index);

// The module's one export.
extern "C" CudaModule* kinevox_cuda_module();

}  // namespace kinevox
