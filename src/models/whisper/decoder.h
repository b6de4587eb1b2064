#pragma once

#include <span>
#include <vector>

#include "models/whisper/layers.h"
#include "tensor/decoding.h"

namespace kinevox::whisper {

class Decoder {
 public:
  // One window of sound, as each layer attends to it, and the text so far.
  struct Window {
    std::vector<HalfMemory> sound;
    std::vector<Tensor> alignment_keys;  // [ticks, head_dim] for each of the config's alignment heads.
    std::vector<KeysAndValues> text;
  };

  // Binds `model.decoder`.
  Decoder(const Weights& checkpoint, const WhisperConfig& c);

  // From the encoder's states.
  Window open(const Tensor& states) const;

  // The logits of what follows `tokens`, which take the positions from `start` on in place of any that had them.
  std::vector<float> predict(Window& window, std::span<const int> tokens, int start) const;

  // How each alignment head spreads each of `tokens`, a whole text, over the first `ticks`: [heads, tokens, ticks].
  Tensor attention(Window& window, std::span<const int> tokens, int ticks) const;

 private:
  struct Layer {
    Layer(const Weights& w, const StackConfig& c);

    LayerNorm text_norm, sound_norm;
    Projection qkv, text_out, query, keys_and_values, sound_out;
    Mlp mlp;
  };

  // Also gives each layer's queries of the sound, if asked.
  Tensor read(Window& window, std::span<const int> tokens, int start, std::vector<Tensor>* queries = nullptr) const;

  WhisperConfig config_;
  Tensor embeddings_;  // It stays in the mapped file, since a window reads a few rows of it.
  Tensor positions_;
  std::vector<Layer> layers_;
  LayerNorm norm_;
  HalfMatrix head_;
  AttentionSpec unrotated_;
};

}  // namespace kinevox::whisper
