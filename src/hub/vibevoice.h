// What VibeVoice needs besides its weights: Qwen2.5's tokenizer, from the hub, and voice presets, from GitHub. A folder
// may bring either, as vocab.json and merges.txt, and as voices/NAME.pt.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "hub/part.h"

namespace kinevox {

inline constexpr const char* kVibeVoiceTerms =
    "VibeVoice is under the MIT licence. Its authors advise using it only for research, and saying that what it makes "
    "is machine-made.";

std::vector<std::string> tokenizer_files();

Part tokenizer_part();
Part presets_part();

// Where the presets are in a snapshot of presets_part().
std::filesystem::path presets_in(const Snapshot& snapshot);

// What a model's folder brings.
std::optional<std::filesystem::path> own_tokenizer(const std::filesystem::path& folder);
std::optional<std::filesystem::path> own_presets(const std::filesystem::path& folder);

// Of the presets in a folder: the published ones in the catalog's order, then the others sorted.
std::vector<std::string> preset_names(const std::filesystem::path& presets);

}  // namespace kinevox
