#include "models/vibevoice/diffusion_head.h"

#include <array>
#include <cmath>

#include "tensor/ops.h"
#include "tensor/transformer.h"

namespace kinevox::vibevoice {
namespace {

constexpr int kSinusoids = 256;

enum Part { kShift, kScale, kGate };

}  // namespace

DiffusionHead::DiffusionHead(const Weights& checkpoint, const ModelConfig& c)
    : DiffusionHead(checkpoint / "model.prediction_head", c.head, c.width(), c.latent_width) {}

DiffusionHead::DiffusionHead(const Weights& w, const HeadConfig& c, int width, int latent_width)
    : config_(c),
      time_in_(w / "t_embedder.mlp.0", {.in = kSinusoids, .out = width}),
      time_out_(w / "t_embedder.mlp.2", {.in = width, .out = width}),
      condition_in_(w / "cond_proj", {.in = width, .out = width}),
      noisy_in_(w / "noisy_images_proj", {.in = latent_width, .out = width}),
      last_modulation_(w / "final_layer.adaLN_modulation.1", {.in = width, .out = 2 * width}),
      out_(w / "final_layer.linear", {.in = width, .out = latent_width}),
      own_rows_(from_ints(std::array{0, 1}, w.device())) {
  for (int i = 0; i < c.layers; ++i) {
    const Weights layer = w / "layers" / i;
    layers_.push_back(
        {.modulation = Linear(layer / "adaLN_modulation.1", {.in = width, .out = 3 * width}),
         .norm = RmsNorm(layer / "norm", width, c.eps),
         .gate_and_up = (layer / "ffn").matrix({{"gate_proj", c.mlp_width}, {"up_proj", c.mlp_width}}, width),
         .down = Linear(layer / "ffn.down_proj", {.in = c.mlp_width, .out = width})});
  }
}

Tensor DiffusionHead::embed_times(const std::vector<int>& timesteps) const {
  constexpr int kHalf = kSinusoids / 2;
  std::vector<float> angles;
  for (const int timestep : timesteps) {
    for (int i = 0; i < kHalf; ++i) angles.push_back(timestep * std::exp(-std::log(10000.0F) * i / kHalf));
  }
  const Tensor turns = from_floats(angles, {std::ssize(timesteps), kHalf}, own_rows_.device());
  return time_out_(silu(time_in_(concat({cos(turns), sin(turns)}, 1))));
}

DiffusionHead::Modulations DiffusionHead::modulations(const Tensor& conditions, const Tensor& times) const {
  const std::int64_t width = times.size(1);
  const Tensor c = silu(reshape(reshape(times, {-1, 1, width}) + condition_in_(conditions), {-1, width}));
  Modulations all;
  for (const Layer& layer : layers_) all.push_back(layer.modulation(c));
  all.push_back(last_modulation_(c));
  return all;
}

Tensor DiffusionHead::operator()(const Tensor& noisy, const Modulations& modulations, int step) const {
  Tensor x = noisy_in_(concat({noisy, noisy}, 0));
  const auto part = [&, width = x.size(1)](std::size_t layer, Part index) {
    return slice(slice(modulations[layer], 0, 2 * step, 2 * step + 2), 1, index * width, (index + 1) * width);
  };
  const auto modulation = [&](std::size_t layer) {
    return Modulation{.scale = part(layer, kScale), .shift = part(layer, kShift), .levels = own_rows_};
  };
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    const Layer& layer = layers_[i];
    const Tensor h = modulate(layer.norm(x), modulation(i), Norm::none, 0);
    x = add_gated(x, layer.down(linear(h, layer.gate_and_up, {.gated = true})), part(i, kGate), own_rows_);
  }
  return out_(modulate(x, modulation(layers_.size()), Norm::rms, config_.eps));
}

}  // namespace kinevox::vibevoice
