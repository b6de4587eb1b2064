#include "models/vibevoice/backbone.h"

#include "tensor/ops.h"

namespace kinevox::vibevoice {
namespace {

Linear unquantized(const Weights& w, int in, int out) {
  return {w.with(Quantization::none), {.in = in, .out = out, .bias = true}};
}

}  // namespace

Backbone::Backbone(const Weights& checkpoint, const ModelConfig& c)
    : config_(c),
      embedding_(checkpoint.stored("model.language_model.embed_tokens.weight", {c.vocabulary, c.width()})),
      types_(checkpoint.tensor("model.tts_input_types.weight", {2, c.width()})),
      connector_in_(unquantized(checkpoint / "model.acoustic_connector.fc1", c.latent_width, c.width())),
      connector_norm_(checkpoint / "model.acoustic_connector.norm", c.width(), 1e-6F),
      connector_out_(unquantized(checkpoint / "model.acoustic_connector.fc2", c.width(), c.width())),
      stop_in_(unquantized(checkpoint / "tts_eos_classifier.fc1", c.width(), c.width())),
      stop_out_(unquantized(checkpoint / "tts_eos_classifier.fc2", c.width(), 1)),
      lower_(checkpoint / "model.language_model", c.lower),
      upper_(checkpoint / "model.tts_language_model", c.upper) {}

Backbone::Caches Backbone::make_caches() const {
  return {.lower = lower_.make_cache(config_.positions), .upper = upper_.make_cache(config_.positions, 2)};
}

Tensor Backbone::embed(std::span<const int> tokens) const { return take_rows(embedding_, from_ints(tokens, kHost)); }

Tensor Backbone::read(const Tensor& text, const Tensor& starts, Caches& caches) const {
  const Tensor x = lower_(text, row(starts, 0), caches.lower) + row(types_, 1);
  return upper_.norm()(row(upper_(x, row(starts, 1), caches.upper), text.size(0) - 1));
}

Tensor Backbone::hear(const Tensor& latent, const Tensor& starts, Caches& caches) const {
  const Tensor x = connector_out_(connector_in_(latent), connector_norm_.fused()) + row(types_, 0);
  return upper_.norm()(upper_(concat({x, x}, 0), starts, caches.upper));
}

}  // namespace kinevox::vibevoice
