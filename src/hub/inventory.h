// What the cache holds of Kinevox's models. Nothing here uses the network, or touches other programs' repositories.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "hub/hub.h"
#include "hub/names.h"

namespace kinevox {

std::vector<ListedModel> list_models(const HubSettings& settings);

// The row of one voice. `file` is from voice_file.
ListedModel list_voice(const std::filesystem::path& root, const std::string& name, const std::string& file);

// `model` is from parse_hub_name.
RemoveResult remove_model(const HubSettings& settings, const ModelName& model);

}  // namespace kinevox
