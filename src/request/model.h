// A model whose files are on this machine: what the hub gives and a worker loads.
#pragma once

#include <filesystem>
#include <string>

namespace kinevox {

struct SpeechModel {
  enum class Family { piper, qwen3_tts, vibevoice };

  Family family = Family::piper;
  std::string name;             // For reports: a voice's name, a hub id, or the path as the user gave it.
  std::filesystem::path path;   // Piper: the .onnx file, with its .onnx.json beside it. Otherwise the model's folder.
  std::filesystem::path codec;  // Qwen3-TTS: the speech tokenizer's folder, which may be in another repository.
  std::filesystem::path tokenizer;  // VibeVoice: the folder of vocab.json and merges.txt.
  std::filesystem::path presets;    // VibeVoice: the folder of its voices, each NAME.pt.

  bool operator==(const SpeechModel&) const = default;
};

}  // namespace kinevox
