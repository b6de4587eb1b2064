#pragma once

#include "hub/hub.h"
#include "hub/names.h"

namespace kinevox {

// Deletes a model from the cache, and nothing of another program's. `model` is from parse_hub_name.
RemoveResult remove_model(const HubSettings& settings, const ModelName& model);

}  // namespace kinevox
