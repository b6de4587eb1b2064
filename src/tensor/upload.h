#pragma once

#include <memory>
#include <vector>

#include "tensor/tensor.h"

namespace kinevox {

// to_device() for many tensors at once. Where copies can run beside the caller, they start at once and follow those of
// earlier uploads with no gap. Destroying it waits for them.
class Upload {
 public:
  // Tensors that are `lasting` get their memory from the driver in one piece, which is quicker and leaves no gaps.
  Upload(std::vector<Tensor> tensors, Device device, bool lasting = false);
  ~Upload();

  // The tensors on the device, in their order. Call it once.
  std::vector<Tensor> wait();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kinevox
