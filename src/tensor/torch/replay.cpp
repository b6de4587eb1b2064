#include "tensor/replay.h"

#include <ATen/ops/empty.h>

#include "base/environment.h"
#include "request/device_traits.h"
#include "tensor/torch/bridge.h"
#include "tensor/torch/cuda_module.h"

namespace kinevox {
namespace {

// The addresses from which a graph reads its inputs. Those that come from the host lie together and cross in one copy,
// since each copy costs as much as several kernels.
class FixedInputs {
 public:
  FixedInputs(const std::vector<Tensor>& inputs, at::Device gpu) {
    std::vector<std::int64_t> offsets;
    std::int64_t bytes = 0;
    for (const Tensor& input : inputs) {
      offsets.push_back(bytes);
      if (unwrap(input).is_cpu()) bytes += (bytes_of(unwrap(input)) / kAlignment + 1) * kAlignment;
    }
    on_host_ = at::empty({bytes}, at::kByte);
    on_gpu_ = at::empty({bytes}, at::device(gpu).dtype(at::kByte));
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const at::Tensor& input = unwrap(inputs[i]);
      const auto part = [&](const at::Tensor& all) {
        return all.narrow(0, offsets[i], bytes_of(input)).view(input.scalar_type()).view(input.sizes());
      };
      staged_.push_back(input.is_cpu() ? part(on_host_) : at::Tensor());
      tensors_.push_back(wrap(input.is_cpu() ? part(on_gpu_) : input.to(gpu).clone()));
    }
  }

  // CUDA stages pageable memory before it returns, so the host's tensors may change or go at once.
  void fill(const std::vector<Tensor>& inputs) {
    bool together = on_host_.numel() > 0;
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      const at::Tensor& fixed = unwrap(tensors_[i]);
      const at::Tensor& given = unwrap(inputs.at(i));
      TORCH_CHECK(given.sizes() == fixed.sizes(), "a step recorded for ", fixed.sizes(), " was given ", given.sizes());
      if (staged_[i].defined() && !given.is_cpu()) together = false;
    }
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      (together && staged_[i].defined() ? staged_[i] : unwrap(tensors_[i]))
          .copy_(unwrap(inputs[i]), /*non_blocking=*/true);
    }
    if (together) on_gpu_.copy_(on_host_, /*non_blocking=*/true);
  }

  const std::vector<Tensor>& tensors() const { return tensors_; }

 private:
  static constexpr std::int64_t kAlignment = 256;

  static std::int64_t bytes_of(const at::Tensor& x) { return x.numel() * x.element_size(); }

  at::Tensor on_host_, on_gpu_;
  std::vector<at::Tensor> staged_;  // Parts of the first. Absent for an input that first came from the GPU.
  std::vector<Tensor> tensors_;
};

}  // namespace

struct Replay::Impl {
  Device device;
  Step step;
  std::unique_ptr<FixedInputs> inputs;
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
    self.inputs = std::make_unique<FixedInputs>(inputs, to_torch(self.device));
    self.inputs->fill(inputs);
    self.launch = cuda_module(self.device.index).record([&self] { self.outputs = self.step(self.inputs->tensors()); });
  }
  self.inputs->fill(inputs);
  self.launch();
  return self.outputs;
}

}  // namespace kinevox
