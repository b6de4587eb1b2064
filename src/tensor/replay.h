#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "tensor/tensor.h"

namespace kinevox {

// A step that runs many times on inputs of the same shapes. On CUDA it is recorded as one graph, and each call is one
// launch. So a step does the same operations every time, reads no value on the host and makes no tensor from host
// values. It may run twice on the first inputs, which must do no harm.
class Replay {
 public:
  using Step = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

  // Whether steps are recorded there: on a GPU, unless KINEVOX_CUDA_GRAPHS is 0. If not, their inputs' shapes may
  // change from call to call.
  static bool records_on(Device device);

  Replay(Device device, Step step);
  ~Replay();

  // Inputs may be on the host. The outputs hold until the next call, and may be among its inputs.
  std::vector<Tensor> operator()(const std::vector<Tensor>& inputs);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kinevox
