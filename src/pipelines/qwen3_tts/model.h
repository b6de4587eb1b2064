// A Qwen3-TTS folder: first its small files, then the parts that need its weights.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/qwen3_tts/codec_decoder.h"
#include "models/qwen3_tts/talker.h"
#include "request/model.h"
#include "text/bpe.h"

namespace kinevox::qwen3_tts {

struct Description {
  SpeechModel files;
  ModelConfig model;
  CodecConfig codec;
  GenerationConfig generation;
  int turn_start, turn_end;  // The ids of <|im_start|> and <|im_end|>.
};

Description describe(const SpeechModel& files);

class Model {
 public:
  Model(const Description& description, Device device, std::optional<Quantization> quantize);

  const Talker& talker() const { return talker_; }
  const CodecDecoder& codec() const { return codec_; }
  Quantization quantization() const { return quantization_; }
  int frame_samples() const { return description_.codec.frame_samples; }

  // Differs whenever the encoders might give other values: with the files, the engine or the device.
  const std::string& fingerprint() const { return fingerprint_; }

  // Ids for the parts of a PromptSpec.
  std::vector<int> text_ids(std::string_view text) const { return tokenizer_.encode(text); }
  std::vector<int> role_ids() const;
  std::vector<int> instruction_ids(std::string_view instruction) const;

  // Each loads its encoder and lets it go again, since a request needs it at most once.
  Tensor speaker_vector(std::span<const float> recording) const;
  std::vector<Frame> encode(std::span<const float> recording) const;

 private:
  Description description_;
  // The cheap parts come first, so that damage to any file shows before the long work of quantising.
  Weights checkpoint_, codec_checkpoint_;
  std::string fingerprint_;
  BpeTokenizer tokenizer_;
  Quantization quantization_;
  CodecDecoder codec_;
  Talker talker_;
};

}  // namespace kinevox::qwen3_tts
