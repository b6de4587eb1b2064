// A Whisper checkpoint: its settings and vocabulary at once, and its weights when they are asked for.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/whisper/decoder.h"
#include "models/whisper/encoder.h"
#include "request/transcription.h"

namespace kinevox::whisper {

class Model {
 public:
  explicit Model(WhisperModel files);

  const std::string& name() const { return files_.name; }
  const WhisperConfig& config() const { return config_; }

  // Opens the device. What follows this is for the thread that computes.
  void load(Device device);
  const Encoder& encoder() const { return encoder_.value(); }
  const Decoder& decoder() const { return decoder_.value(); }

  // The model's code for a language that is named by a code, a locale or in English. Nothing if it lacks that one.
  std::optional<std::string> find_language(std::string_view name) const;

  std::vector<int> encode(std::string_view text) const;

  // Of a token of text. They need not be whole characters.
  const std::string& bytes_of(int token) const { return token_bytes_.at(token); }

 private:
  WhisperModel files_;
  WhisperConfig config_;
  std::vector<std::string> token_bytes_;
  std::optional<Encoder> encoder_;
  std::optional<Decoder> decoder_;
};

// Whether a request's language is left to be detected.
bool is_open(const std::optional<std::string>& language);

}  // namespace kinevox::whisper
