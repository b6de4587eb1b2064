// The language model: one Qwen2, cut in two. Text passes through both stacks, and speech through the upper alone, whose
// states are the conditions of the diffusion head.
#pragma once

#include <span>

#include "models/vibevoice/config.h"
#include "nn/decoder.h"

namespace kinevox::vibevoice {

class Backbone {
 public:
  struct Caches {
    KvCache lower;
    KvCache upper;  // The positive sequence, then the negative.
  };

  // `checkpoint` is the root of model.safetensors. Its quantisation applies to the two stacks.
  Backbone(const Weights& checkpoint, const ModelConfig& c);

  const ModelConfig& config() const { return config_; }
  Device device() const { return types_.device(); }

  Caches make_caches() const;

  // [count, width], on the host.
  Tensor embed(std::span<const int> tokens) const;

  // Appends embedded text to the lower stack's sequence and to the positive one, at `starts` (int32 [2]). Gives the
  // positive condition [1, width] after it.
  Tensor read(const Tensor& text, const Tensor& starts, Caches& caches) const;

  // Appends a frame [1, latent_width] to the positive and the negative sequence, at `starts` (int32 [2]). Gives their
  // conditions [2, width] after it.
  Tensor hear(const Tensor& latent, const Tensor& starts, Caches& caches) const;

  // [1, 1], above zero if the speech ends at this positive condition.
  Tensor stop_logit(const Tensor& condition) const { return stop_out_(relu(stop_in_(condition))); }

 private:
  ModelConfig config_;
  Tensor embedding_;  // Left in the mapped file, since a request reads a few rows.
  Tensor types_;      // [2, width]: what marks a position as speech, and as text.
  Linear connector_in_;
  RmsNorm connector_norm_;
  Linear connector_out_, stop_in_, stop_out_;
  Decoder lower_, upper_;
};

}  // namespace kinevox::vibevoice
