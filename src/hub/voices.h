// The published Piper voices.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/config.h"

namespace kinevox {

inline constexpr const char* kVoiceIndexFile = "voices.json";

// "en/en_GB/cori/high/en_GB-cori-high.onnx" for "en_GB-cori-high". Nothing for a name of another form.
std::optional<std::string> voice_file(std::string_view name);

// Refuses, by its .onnx.json, a voice that needs more than espeak-ng to read text.
void check_phonemes(const Config& config, std::string_view name);

struct PublishedVoice {
  std::string name;
  std::string file;  // As from voice_file.
  std::vector<std::string> aliases;
  std::string description;
  std::int64_t bytes = 0;
};

std::vector<PublishedVoice> read_voice_index(const std::filesystem::path& file);

// By name or alias, in any case. Null if there is none.
const PublishedVoice* find_voice(const std::vector<PublishedVoice>& voices, std::string_view name);

}  // namespace kinevox
