// A clip or an image from this process's own workers. Each gives the report.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/output_file.h"
#include "cli/client/venue.h"
#include "cli/visual/request.h"

namespace kinevox {

nlohmann::ordered_json plan_here(const Venue& venue, VisualRequest request);

// Commits `file`, which errors call `name`.
nlohmann::ordered_json make_here(const Venue& venue, VisualRequest request, OutputFile& file, const std::string& name,
                                 StatusLine& line);

}  // namespace kinevox
