// The parts of LTX and Z-Image one by one, for a client that lists and downloads them so. A part is known by its
// name().
#pragma once

#include <string>
#include <vector>

#include "hub/hub.h"
#include "hub/video_files.h"

namespace kinevox {

// One of those that the distilled official models, control or Z-Image use. Any other is a model_not_found.
VideoPart official_part(const std::string& name);

// Fetches those that are not on disk, as one download that is called `name`.
PullResult pull_parts(const HubSettings& settings, const HubEvents& events, const std::string& name,
                      const std::vector<std::string>& parts);

// Asks the hub whether it would give this file to our token. A hub that cannot be reached is an Error.
bool may_fetch(const HubSettings& settings, const VideoPart& part);

}  // namespace kinevox
