// A voice, which is the state of both stacks after they have read a recording and its transcript.
#pragma once

#include "models/vibevoice/config.h"
#include "weights/weights.h"

namespace kinevox::vibevoice {

// On the host. The upper stack runs two sequences: the positive one, and a negative one that never sees text.
struct Preset {
  // `w` is the root of a voice's file.
  Preset(const Weights& w, const ModelConfig& c);

  int lower_length, positive_length, negative_length;
  KvCache lower;
  KvCache upper;          // Both sequences, the shorter padded.
  Tensor negative_state;  // [1, width], its last. That of the positive sequence is not needed, since text comes first.
};

}  // namespace kinevox::vibevoice
