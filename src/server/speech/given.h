// What a client sent, as JSON, a form or a query. A blank string counts as absent, as it does in groxaxo's server.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "request/fields.h"
#include "server/http/routes.h"

namespace kinevox::speech {

struct Given {
  Fields fields;                               // Without `ref_audio`, which is one of these two.
  std::optional<std::string> ref_audio;        //
  std::optional<http::SpooledFile> recording;  //
};

Given read_body(const http::Request& request);
Given read_query(const http::Request& request);

// The options that every route for speech has: as the members of a schema's `properties`, and as a query's parameters.
std::string option_properties();
std::vector<http::Parameter> option_parameters(std::vector<http::Parameter> own);

}  // namespace kinevox::speech
