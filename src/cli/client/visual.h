// A clip or an image through a server. Each gives the report; or null, if the command must do the work by itself.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/output_file.h"
#include "cli/client/venue.h"
#include "cli/visual/request.h"

namespace kinevox {

nlohmann::ordered_json plan_on_server(const Venue& venue, const VisualRequest& request);

// Commits `file`, which errors call `name`.
nlohmann::ordered_json make_on_server(const Venue& venue, const VisualRequest& request, OutputFile& file,
                                      const std::string& name, StatusLine& status);

}  // namespace kinevox
