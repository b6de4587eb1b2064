#include "tensor/replay.h"

#include <utility>

#include "tensor/mlx/queue.h"

namespace kinevox {

struct Replay::Impl {
  Device device;
  Step step;
};

bool Replay::records_on(Device /*device*/) { return false; }

Replay::Replay(Device device, Step step) : impl_(std::make_unique<Impl>(Impl{device, std::move(step)})) {}

Replay::~Replay() = default;

std::vector<Tensor> Replay::operator()(const std::vector<Tensor>& inputs) {
  std::vector<Tensor> placed = inputs;
  for (Tensor& input : placed) input = to_device(input, impl_->device);
  std::vector<Tensor> outputs = impl_->step(placed);
  queue::submit();  // The device finishes the step while the caller goes on.
  return outputs;
}

}  // namespace kinevox
