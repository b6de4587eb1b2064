// `video` through a server. Each gives the report; or null, if the command must do the work by itself.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/output_file.h"
#include "cli/client/venue.h"
#include "request/video.h"

namespace kinevox {

nlohmann::ordered_json plan_on_server(const Venue& venue, const VideoRequest& request);

// Commits `file`, which errors call `name`.
nlohmann::ordered_json make_on_server(const Venue& venue, const VideoRequest& request, OutputFile& file,
                                      const std::string& name, StatusLine& status);

}  // namespace kinevox
