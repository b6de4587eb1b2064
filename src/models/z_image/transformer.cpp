#include "models/z_image/transformer.h"

#include <cmath>

#include "models/z_image/rope.h"
#include "tensor/ops.h"

namespace kinevox::z_image {
namespace {

constexpr int kTimeHidden = 1024;
constexpr float kLastEps = 1e-6F;

int patch_width(const TransformerConfig& c) { return kPatch * kPatch * c.channels; }

Tensor to_patches(const Tensor& latent) {
  const Tensor cells = reshape(latent, {latent.size(0) / kPatch, kPatch, latent.size(1) / kPatch, -1});
  return reshape(transpose(cells, 1, 2), {-1, kPatch * kPatch * latent.size(2)});
}

Tensor from_patches(const Tensor& patches, const Shape& latent) {
  return reshape(transpose(reshape(patches, {latent[0] / kPatch, latent[1] / kPatch, kPatch, -1}), 1, 2), latent);
}

}  // namespace

Transformer::Transformer(const Part<TransformerConfig>& part, const Residency& residency, const Tick& tick)
    : config_(part.config),
      time_in_(part.weights / "t_embedder.mlp.0", {.in = kTimeFeatures, .out = kTimeHidden, .bias = true}),
      time_out_(part.weights / "t_embedder.mlp.2", {.in = kTimeHidden, .out = config_.time_width(), .bias = true}),
      embed_(part.weights / "all_x_embedder.2-1", {.in = patch_width(config_), .out = config_.width, .bias = true}),
      last_scale_(part.weights / "all_final_layer.2-1.adaLN_modulation.1",
                  {.in = config_.time_width(), .out = config_.width, .bias = true}),
      last_(part.weights / "all_final_layer.2-1.linear",
            {.in = config_.width, .out = patch_width(config_), .bias = true}),
      filler_(part.weights.tensor("x_pad_token", {1, config_.width})),
      refiner_(stack_of(part.weights / "noise_refiner", config_.refiner_layers, config_, Block::Kind::timed, {}, tick)),
      blocks_(stack_of(part.weights / "layers", config_.layers, config_, Block::Kind::timed, residency, tick)) {}

Context Transformer::context_for(const Tensor& latent, const Tensor& caption) const {
  const auto length = static_cast<int>(caption.size(0));
  std::vector<Position> positions =
      picture_positions(static_cast<int>(latent.size(0) / kPatch), static_cast<int>(latent.size(1) / kPatch), length);
  const std::vector<Position> of_caption = caption_positions(length);
  positions.insert(positions.end(), of_caption.begin(), of_caption.end());
  return {cast(to_device(caption, filler_.device()), filler_.dtype()),
          rotation_at(positions, config_, filler_.dtype(), filler_.device())};
}

// The model's time runs from 0 at noise to 1 at the picture.
Tensor Transformer::embed_time(float sigma) const {
  constexpr int kHalf = kTimeFeatures / 2;
  std::vector<float> features(kTimeFeatures);
  for (int i = 0; i < kHalf; ++i) {
    const double angle = (1.0 - sigma) * config_.time_scale * std::pow(10000.0, -1.0 * i / kHalf);
    features[i] = static_cast<float>(std::cos(angle));
    features[kHalf + i] = static_cast<float>(std::sin(angle));
  }
  return time_out_(silu(time_in_(cast(from_floats(features, {1, kTimeFeatures}, filler_.device()), filler_.dtype()))));
}

Tensor Transformer::operator()(const Tensor& latent, float sigma, const Context& context, const Tick& tick) const {
  const Tensor time = embed_time(sigma);
  const auto through = [&](const BlockStack<Block>& blocks, Tensor x) {
    const auto first = [&](const Tensor& table) { return slice(table, 0, 0, x.size(0) * config_.heads); };
    const Rotation rotation{first(context.rotation.cos), first(context.rotation.sin), context.rotation.heads};
    blocks.for_each([&](const Block& block, int) {
      x = block(x, rotation, time);
      tick();
    });
    return x;
  };
  const Tensor patches = to_patches(cast(latent, filler_.dtype()));
  Tensor x = through(refiner_, pad_tokens(embed_(patches), filler_));
  x = concat({x, context.caption}, 0);
  x = slice(through(blocks_, std::move(x)), 0, 0, patches.size(0));

  const Modulation scale{.scale = last_scale_(silu(time)), .shift = zeros({1, config_.width}, x.device())};
  const Tensor towards_picture = cast(last_(modulate(x, scale, Norm::layer, kLastEps)), DType::f32);
  return from_patches(towards_picture * -1, latent.shape());
}

}  // namespace kinevox::z_image
