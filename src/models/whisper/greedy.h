// Greedy decoding of one window, under the rules of transformers' Whisper.
#pragma once

#include <string>
#include <vector>

#include "models/whisper/decoder.h"
#include "models/whisper/encoder.h"

namespace kinevox::whisper {

// What the model makes of a window before any text.
struct Glance {
  std::string language;  // "en" from a model that has no other.
  double no_speech = 0;
};

Glance glance(const Decoder& decoder, const WhisperConfig& c, Decoder::Window& window);

struct Task {
  std::string language;      // One of the model's.
  std::vector<int> context;  // Text that came before. Only as much of its end is used as fills half of the window.
  bool timestamps = false;
};

// The tokens that set the decoder its task.
std::vector<int> prompt_for(const Task& task, const WhisperConfig& c);

struct Decoded {
  std::vector<int> tokens;     // Without the prompt and the end.
  double log_probability = 0;  // Their mean, with the end's.
  bool cut_short = false;      // No end came within the limit.
};

// Gives at most `limit` tokens, and no more than the window has room for.
Decoded decode(const Decoder& decoder, const WhisperConfig& c, Decoder::Window& window, const Task& task, int limit,
               const Heartbeat& heartbeat);

}  // namespace kinevox::whisper
