#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace kinevox::speech {

// The default model is ModelPolicy's, since jobs use it too.
struct Settings {
  std::optional<std::string> voice;                       // For requests that name none.
  std::optional<int> steps;                               // Likewise, for VibeVoice.
  std::optional<std::filesystem::path> reference_folder;  // The only one whose files a request may name.
  int max_concurrent_requests = 128;
  bool lazy_load = false;
  std::optional<bool> startup_warmup;  // Unset, it is on if a model or a voice was given as the default.
};

}  // namespace kinevox::speech
