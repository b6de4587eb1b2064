// The sizes and ids of a Qwen3-TTS model, from its config.json and generation_config.json.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/config.h"
#include "nn/decoder.h"
#include "tensor/decoding.h"

namespace kinevox::qwen3_tts {

enum class Variant {
  base,          // Clones a voice from a recording.
  custom_voice,  // Has preset speakers.
  voice_design,  // Makes a voice from a description.
};

// The marks that the text stream has besides text.
struct TextIds {
  int pad, bos, eos;
};

// The marks that the codec stream has besides codes.
struct CodecIds {
  int pad, bos, eos, think, nothink, think_bos, think_eos;
};

struct Speaker {
  int id;
  std::optional<int> dialect;  // The language id that replaces Chinese for this speaker.
};

struct SpeakerEncoderConfig {
  struct Layer {
    int channels, taps, dilation;
  };

  std::vector<Layer> layers;  // The first convolution, the SE-Res2Net blocks, and the layer that gathers them.
  int res2net_scale;
  int se_channels;
  int attention_channels;
  int width;
};

struct ModelConfig {
  Variant variant;
  bool follows_instructions;  // False for Base, and for the 0.6B CustomVoice, which was not trained to.

  DecoderConfig talker;
  DecoderConfig predictor;
  int groups;         // Codes in a frame.
  int codebook_size;  // Values of a code.
  int vocabulary;     // Of the talker: the first code's values, then marks, languages and speakers.
  int text_vocabulary;
  int text_width;

  TextIds text;
  CodecIds codec;
  std::map<std::string, int> languages;     // By lower-case name, without the dialects.
  std::map<std::string, Speaker> speakers;  // By lower-case name.

  SpeakerEncoderConfig speaker_encoder;  // Base only.
};

// Some conversions keep only the talker's sizes. What they leave out takes the values of the published Base models.
ModelConfig parse_model_config(const Config& config);

// These take names in any case, and throw an invalid_request that lists the model's own for an unknown one.
const Speaker& find_speaker(const ModelConfig& config, std::string_view name);

// The id for a prompt; nothing for "auto". `speaker` is null unless the voice is a preset.
std::optional<int> find_language(const ModelConfig& config, std::string_view name, const Speaker* speaker = nullptr);

// The defaults are those of the published models, for a folder with no generation_config.json.
struct GenerationConfig {
  Sampling talker{.temperature = 0.9F, .top_k = 50};     // For the first code of a frame.
  Sampling predictor{.temperature = 0.9F, .top_k = 50};  // For the others.
  float repetition_penalty = 1.05F;
  int max_tokens = 8192;
};

GenerationConfig parse_generation_config(const Config& config);

}  // namespace kinevox::qwen3_tts
