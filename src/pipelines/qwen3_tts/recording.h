// A recording to clone, and whether it can serve.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace kinevox::qwen3_tts {

// Its samples. One that is too short, too long or silent is an invalid_request.
std::vector<float> read_recording(const std::filesystem::path& path);

// The same checks and stricter ones, for a recording that is to be kept as a voice. Gives its length in seconds.
double inspect_recording(const std::filesystem::path& path, const std::optional<std::string>& transcript);

}  // namespace kinevox::qwen3_tts
