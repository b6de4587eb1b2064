// VITS (Kim, Kong and Son, 2021) as Piper trains it: the ids of one sentence's phonemes in, its samples out.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/random.h"
#include "models/vits/decoder.h"
#include "models/vits/duration_predictor.h"
#include "models/vits/flow.h"
#include "models/vits/text_encoder.h"

namespace kinevox::vits {

// A voice's JSON file holds its own, as inference.noise_scale, .length_scale and .noise_w.
struct Scales {
  float noise = 0.667F;         // Of the noise in the prior.
  float length = 1;             // Of every duration: more is slower.
  float duration_noise = 0.8F;  // Of the noise that the durations are drawn from.
};

// The next `count` draws from the standard normal distribution. A sentence asks for [2, ids] for its durations, and
// then for [frames, latent] for its prior.
using Noise = std::function<std::vector<float>(std::size_t count)>;

struct Utterance {
  std::vector<int> frames;  // How long each id lasts.
  std::vector<float> samples;
};

class Synthesizer {
 public:
  // Every size comes from the weights, as in Synthesizer(Weights(open_piper_voice(file), device)).
  explicit Synthesizer(const Weights& w);

  // How many ids and speakers the voice has. A voice of one speaker has only speaker 0.
  int symbols() const { return encoder_.symbols(); }
  int speakers() const { return speakers_ ? static_cast<int>(speakers_.size(0)) : 1; }

  // Mono samples within ±1, not normalised. Attention takes time and memory in the square of ids.size(), so give it a
  // sentence at a time. Ids that the voice lacks are a bad_model error, a speaker that it lacks is an invalid_request,
  // and durations that no speech has are generation_failed.
  std::vector<float> operator()(std::span<const int> ids, int speaker, const Scales& scales, Random& random) const;

  // The same, with any source of noise.
  Utterance speak(std::span<const int> ids, int speaker, const Scales& scales, const Noise& noise) const;

 private:
  void check(std::span<const int> ids, int speaker) const;
  int speaker_width() const { return speakers_ ? static_cast<int>(speakers_.size(1)) : 0; }

  Weights weights_;
  Tensor speakers_;  // [speakers, speaker_width]; absent if there is one.
  TextEncoder encoder_;
  DurationPredictor durations_;
  Flow flow_;
  Decoder decoder_;
};

}  // namespace kinevox::vits
