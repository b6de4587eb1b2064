// A job's lines as this API shows them.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "jobs/book/state.h"
#include "server/http/routes.h"

namespace kinevox::native {

struct LineQuery {
  int offset = 0;  // Among those that match.
  int limit = 0;
  std::optional<LineStatus> status;
};

nlohmann::ordered_json lines_json(const std::string& job_id, const BookState& state, const LineQuery& query);

// Line, LineList and RemakeRequest.
void add_line_schemas(http::Routes& routes);

}  // namespace kinevox::native
