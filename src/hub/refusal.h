#pragma once

#include <string_view>

#include "base/error.h"
#include "hub/exchange.h"
#include "hub/settings.h"

namespace kinevox {

// Why the hub, or GitHub, would not give `file` of `repository`, and what to do.
Error explain_refusal(const HttpResponse& response, std::string_view repository, std::string_view file,
                      const HubSettings& settings);

}  // namespace kinevox
