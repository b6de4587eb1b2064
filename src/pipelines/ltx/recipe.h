#pragma once

#include <string>

#include "request/video.h"

namespace kinevox::ltx {

// What makes the clip again, as JSON. It names photos and LoRAs but not their folders, which are nobody else's
// business. Footage and sound go unnamed, since through a server their names are random.
std::string recipe(const VideoRequest& request, const std::string& prompt, const VideoModel& model,
                   const VideoResult& result);

}  // namespace kinevox::ltx
