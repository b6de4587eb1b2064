// What speaks for a request that names nothing, and its warm-up.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <thread>

#include "server/services.h"

namespace kinevox::speech {

// Throws if it is not on the disk, unless it is a Piper voice.
std::string default_model(const Services& services);

// Refuses defaults that could never speak. Then, if the settings ask for it and the default model is on the disk,
// loads that in the background. Destroying this cancels the load.
std::jthread start_warm_up(const Services& services);

// groxaxo's fields of /health, which take no worker and no disk, and their schemas as the members of `properties`.
nlohmann::ordered_json health_fields(const Services& services);
std::string_view health_properties();

}  // namespace kinevox::speech
