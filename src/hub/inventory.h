// What the cache holds of Kinevox's models. Nothing here uses the network, or touches other programs' repositories.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "hub/hub.h"

namespace kinevox {

// Only those of speech, unless `all`.
std::vector<ListedModel> list_models(const HubSettings& settings, bool all);

// The row of one voice. `file` is from voice_file.
ListedModel list_voice(const std::filesystem::path& root, const std::string& name, const std::string& file);

}  // namespace kinevox
