// A clip that the LTX cloud makes. It takes no lease, and of a worker only a look at the files.
#pragma once

#include <string>

#include "jobs/video_service.h"

namespace kinevox {

// If an earlier run of the same job or command got as far as paying, this goes on from there or fails.
VideoResult make_in_cloud(Runtime& runtime, const VideoRequest& request, const VideoOutline& outline, int output,
                          const std::string& output_name, const VideoJobEvents& events, const Run& run);

}  // namespace kinevox
