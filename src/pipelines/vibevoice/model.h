// A VibeVoice folder, loaded. It says one piece at a time, and keeps nothing from one to the next.
#pragma once

#include <string_view>
#include <vector>

#include "models/vibevoice/frame_generator.h"
#include "models/vibevoice/sound_stream.h"
#include "request/model.h"
#include "text/bpe.h"

namespace kinevox::vibevoice {

class Model {
 public:
  // Only the two stacks are quantised.
  Model(const SpeechModel& files, const ModelConfig& config, Device device, Quantization quantization);

  const ModelConfig& config() const { return backbone_.config(); }
  FrameGenerator& frames() { return frames_; }
  SoundStream& sound() { return sound_; }

  // As Microsoft's demos prepare a text: with straight quotes, and a newline to end it.
  std::vector<int> tokens(std::string_view text) const;

 private:
  // The cheap parts come first, so that damage to any file shows before the long work of quantising.
  Weights checkpoint_;
  BpeTokenizer tokenizer_;
  DiffusionHead head_;
  AcousticDecoder decoder_;
  Backbone backbone_;
  FrameGenerator frames_;
  SoundStream sound_;
};

}  // namespace kinevox::vibevoice
