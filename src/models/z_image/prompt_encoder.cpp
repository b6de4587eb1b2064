#include "models/z_image/prompt_encoder.h"

#include <fmt/core.h>

#include <array>

#include "models/finite.h"
#include "models/z_image/rope.h"

namespace kinevox::z_image {

TextEncoder::TextEncoder(const Part<TextConfig>& part, const Residency& residency, const Tick& tick)
    : weights_(part.weights),
      embedding_(weights_.stored("embed_tokens.weight", {part.config.vocabulary, part.config.decoder.attention.width})),
      layers_(
          weights_ / "layers", part.config.decoder.layers - 1, residency,
          [c = part.config.decoder](const Weights& w, int i) { return DecoderLayer(w, c, i); },
          [&](int, int) { tick(); }) {}

Tensor TextEncoder::operator()(std::span<const int> ids, const Tick& tick) const {
  for (const int id : ids) {
    if (id >= 0 && id < embedding_.size(0)) continue;
    throw bad_model_file(weights_.source().file(), fmt::format("has no token {}, which its tokenizer gives", id));
  }
  Tensor x = to_device(take_rows(embedding_, from_ints(ids, embedding_.device())), weights_.device());
  const Tensor start = from_ints(std::array{0}, weights_.device());
  layers_.for_each([&](const DecoderLayer& layer, int) {
    KeysAndValues past = layer.make_past(static_cast<int>(ids.size()), /*sequences=*/1);
    x = layer(x, start, past);
    tick();
  });
  return x;
}

CaptionRefiner::CaptionRefiner(const Part<TransformerConfig>& part, const Residency& residency, const Tick& tick)
    : config_(part.config),
      norm_(part.weights / "cap_embedder.0", config_.text_width, config_.eps),
      embed_(part.weights / "cap_embedder.1", {.in = config_.text_width, .out = config_.width, .bias = true}),
      filler_(part.weights.tensor("cap_pad_token", {1, config_.width})),
      blocks_(stack_of(part.weights / "context_refiner", config_.refiner_layers, config_, Block::Kind::plain, residency,
                       tick)) {}

Tensor CaptionRefiner::operator()(const Tensor& states, const Tick& tick) const {
  Tensor x = pad_tokens(embed_(cast(norm_(states), filler_.dtype())), filler_);
  const Rotation rotation = rotation_at(caption_positions(static_cast<int>(x.size(0))), config_, x.dtype(), x.device());
  blocks_.for_each([&](const Block& block, int) {
    x = block(x, rotation);
    tick();
  });
  return x;
}

Tensor PromptEncoder::operator()(std::span<const int> ids, const Tick& tick) const {
  const Tensor states = text_(ids, tick);
  require_finite(states, "the text encoder");
  Tensor caption = refiner_(states, tick);
  require_finite(caption, "the transformer's layers for the prompt");
  return caption;
}

}  // namespace kinevox::z_image
