// Gemma 3 as a writer: it goes on from a prompt, one token at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "models/gemma/encoder.h"
#include "tensor/decoding.h"

namespace kinevox::gemma {

struct Prompt {
  std::vector<int> ids;
  Tensor picture;      // [tokens, width] from a VisionTower, if there is one. It takes the place of so many ids,
  int picture_at = 0;  // from this one on.
};

struct Writing {
  Sampling sampling;
  std::uint64_t seed = 0;
  int most_tokens = 0;
  std::vector<int> stops;
};

class Generator {
 public:
  // Told how many tokens are written, after each layer. It may throw, to cancel.
  using Progress = std::function<void(int tokens)>;

  // As an Encoder. Every token passes every layer, so each that is not resident is fetched once a token.
  Generator(const Weights& checkpoint, const EncoderConfig& config, const Residency& residency,
            const LoadProgress& progress = {});

  // The new tokens, without the stop. If there are `most_tokens`, none came.
  std::vector<int> operator()(const Prompt& prompt, const Writing& writing, const Progress& progress = {}) const;

 private:
  Tensor embed(const Prompt& prompt) const;

  EncoderConfig config_;
  Encoder model_;
  Linear head_;
};

}  // namespace kinevox::gemma
