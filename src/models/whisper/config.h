#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/config.h"

namespace kinevox::whisper {

inline constexpr int kSampleRate = 16000;
inline constexpr int kFrameSamples = 160;  // The spectrogram's hop.
inline constexpr int kFrameSpan = 400;     // Samples under its window.
inline constexpr int kWindowFrames = 3000;
inline constexpr int kTickFrames = 2;  // A state of the encoder, and a step of the timestamps.
inline constexpr double kFrameSeconds = double{kFrameSamples} / kSampleRate;
inline constexpr double kTickSeconds = kTickFrames * kFrameSeconds;

struct StackConfig {
  int width;
  int layers;
  int heads;
  int mlp_width;
};

// Text has the ids under `end`, and timestamps those from first_timestamp() on.
struct SpecialTokens {
  int end;
  int start;
  int no_timestamps;
  int transcribe = 0;                    // These two are of a multilingual model.
  std::map<std::string, int> languages;  // By code.

  int previous() const { return no_timestamps - 2; }
  int no_speech() const { return no_timestamps - 1; }
  int first_timestamp() const { return no_timestamps + 1; }
};

struct WhisperConfig {
  int bands;
  StackConfig encoder, decoder;
  int vocabulary;
  int most_tokens;  // In a window, with the prompt.
  SpecialTokens tokens;
  std::vector<int> suppressed;
  std::vector<int> suppressed_first;
  int latest_first_tick;
  std::vector<std::pair<int, int>> alignment_heads;  // A layer of the decoder, and one of its heads.
};

// From config.json and generation_config.json.
WhisperConfig parse_config(const Config& model, const Config& generation);

}  // namespace kinevox::whisper
