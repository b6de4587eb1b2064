#include "tensor/replay.h"

#include "base/environment.h"
#include "request/device_traits.h"
#include "tensor/torch/bridge.h"
#include "tensor/torch/cuda_module.h"

namespace kinevox {

struct Replay::Impl {
  Device device;
  Step step;
  // A graph reads and writes fixed addresses.
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  std::function<void()> launch;
};

bool Replay::records_on(Device device) {
  static const bool wanted = environment_variable("KINEVOX_CUDA_GRAPHS") != "0";
  return wanted && traits_of(device).records_steps;
}

Replay::Replay(Device device, Step step) : impl_(std::make_unique<Impl>(Impl{device, std::move(step)})) {}

Replay::~Replay() = default;

std::vector<Tensor> Replay::operator()(const std::vector<Tensor>& inputs) {
  Impl& self = *impl_;
  if (!records_on(self.device)) {
    std::vector<Tensor> placed = inputs;
    for (Tensor& input : placed) input = to_device(input, self.device);
    return self.step(placed);
  }

  if (!self.launch) {
    for (const Tensor& input : inputs) self.inputs.push_back(wrap(unwrap(to_device(input, self.device)).clone()));
    self.launch = cuda_module(self.device.index).record([&self] { self.outputs = self.step(self.inputs); });
  }
  for (std::size_t i = 0; i < self.inputs.size(); ++i) {
    const at::Tensor& fixed = unwrap(self.inputs[i]);
    const at::Tensor& given = unwrap(inputs.at(i));
    TORCH_CHECK(given.sizes() == fixed.sizes(), "a step recorded for ", fixed.sizes(), " was given ", given.sizes());
    // CUDA stages pageable memory before it returns, so the host's tensor may go at once.
    fixed.copy_(given, /*non_blocking=*/true);
  }
  self.launch();
  return self.outputs;
}

}  // namespace kinevox
