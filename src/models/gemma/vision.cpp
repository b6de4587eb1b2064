#include "models/gemma/vision.h"

#include <cmath>
#include <optional>

#include "tensor/transformer.h"

namespace kinevox::gemma {
namespace {

constexpr int kMostPatchesASide = 128;

// Each version of transformers has moved it.
std::optional<Weights> find_tower(const Weights& checkpoint) {
  for (const char* prefix :
       {"vision_tower.vision_model", "model.vision_tower.vision_model", "model.vision_tower", "vision_tower"}) {
    if ((checkpoint / prefix).has("embeddings.patch_embedding.weight")) return checkpoint / prefix;
  }
  return std::nullopt;
}

}  // namespace

VisionConfig parse_vision_config(const Config& file) {
  const Config vision = file["vision_config"];
  vision["hidden_act"].require<std::string>("gelu_pytorch_tanh");
  const int tokens = file["mm_tokens_per_image"].size_or(256);
  const VisionConfig c = {.side = vision["image_size"].size_or(224),
                          .patch = vision["patch_size"].size_or(16),
                          .layers = vision["num_hidden_layers"].size_or(12),
                          .width = vision["hidden_size"].size_or(768),
                          .feed_forward_width = vision["intermediate_size"].size_or(3072),
                          .heads = vision["num_attention_heads"].size_or(12),
                          .eps = static_cast<float>(vision["layer_norm_eps"].value_or(1e-6)),
                          .tokens_a_side = static_cast<int>(std::lround(std::sqrt(tokens))),
                          .text_width = file["text_config"]["hidden_size"].size()};
  if (c.width % c.heads != 0) throw vision["num_attention_heads"].unfit("which does not divide the width");
  if (c.side % c.patch != 0 || c.side / c.patch > kMostPatchesASide) {
    throw vision["image_size"].unfit("which does not suit the size of a patch");
  }
  if (c.tokens_a_side * c.tokens_a_side != tokens || c.side / c.patch % c.tokens_a_side != 0) {
    throw file["mm_tokens_per_image"].unfit("to which the patches cannot be pooled");
  }
  return c;
}

bool has_vision_tower(const Weights& checkpoint) { return find_tower(checkpoint).has_value(); }

VisionTower::Layer::Layer(const Weights& w, const VisionConfig& c)
    : before_attention_(w / "layer_norm1", c.width, c.eps),
      before_feed_forward_(w / "layer_norm2", c.width, c.eps),
      q_(w / "self_attn.q_proj", {.in = c.width, .out = c.width, .bias = true}),
      k_(w / "self_attn.k_proj", {.in = c.width, .out = c.width, .bias = true}),
      v_(w / "self_attn.v_proj", {.in = c.width, .out = c.width, .bias = true}),
      out_(w / "self_attn.out_proj", {.in = c.width, .out = c.width, .bias = true}),
      up_(w / "mlp.fc1", {.in = c.width, .out = c.feed_forward_width, .bias = true}),
      down_(w / "mlp.fc2", {.in = c.feed_forward_width, .out = c.width, .bias = true}),
      heads_(c.heads) {}

Tensor VisionTower::Layer::operator()(const Tensor& x) const {
  const Tensor normed = before_attention_(x);
  const Tensor h = x + out_(attention(q_(normed), k_(normed), v_(normed), {.heads = heads_}));
  return h + down_(up_(before_feed_forward_(h), {.gelu = true}));
}

VisionTower::VisionTower(const Weights& checkpoint, const VisionConfig& config)
    : config_(config),
      tower_(find_tower(checkpoint).value_or(checkpoint / "vision_tower")),
      projector_(checkpoint / (tower_.name().starts_with("model.") ? "model" : "") / "multi_modal_projector"),
      layers_(tower_ / "encoder.layers", config.layers, {.resident = 0, .pinned = false},
              [config](const Weights& w, int /*index*/) { return Layer(w, config); }) {}

// The patches do not overlap, so their convolution is a product.
Tensor VisionTower::embed(const Tensor& pixels) const {
  const std::int64_t patch = config_.patch, count = config_.side / patch, width = config_.width;
  const Weights w = tower_ / "embeddings.patch_embedding";
  const bool channels_last = w.shape("weight") == Shape{width, patch, patch, 3};  // As MLX stores it.
  const Tensor kernel = channels_last ? w.tensor("weight", {width, patch, patch, 3})
                                      : permute(w.tensor("weight", {width, 3, patch, patch}), {0, 2, 3, 1});
  const Tensor patches = transpose(reshape(cast(pixels, w.dtype()), {count, patch, count, patch * 3}), 1, 2);
  return matmul(reshape(patches, {count * count, -1}), transpose(reshape(kernel, {width, -1}), 0, 1)) +
         w.tensor("bias", {width}) + tower_.tensor("embeddings.position_embedding.weight", {count * count, width});
}

Tensor VisionTower::project(const Tensor& patches) const {
  const std::int64_t count = config_.tokens_a_side, pool = config_.side / config_.patch / count, width = config_.width;
  const Weights w = projector_.with(DType::f32);
  const Tensor rows = mean(reshape(cast(patches, DType::f32), {count, pool, -1}), 1);
  const Tensor pooled = reshape(mean(reshape(rows, {count * count, pool, width}), 1), {-1, width});
  const Tensor normed = rms_norm(pooled, w.tensor("mm_soft_emb_norm.weight", {width}) + 1, config_.eps);
  return matmul(normed, w.tensor("mm_input_projection_weight", {width, config_.text_width}));
}

Tensor VisionTower::operator()(const Tensor& pixels, const std::function<void()>& after_layer) const {
  Tensor x = embed(pixels);
  layers_.for_each([&](const Layer& layer, int /*index*/) {
    x = layer(x);
    if (after_layer) after_layer();
  });
  return project(LayerNorm(tower_ / "post_layernorm", config_.width, config_.eps)(x));
}

}  // namespace kinevox::gemma
