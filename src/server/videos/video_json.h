// A job that makes a clip, as OpenAI's API shows a video.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "server/services.h"

namespace kinevox::videos {

nlohmann::ordered_json video_json(const Job& job, const Services& services);

std::string video_schema();

}  // namespace kinevox::videos
