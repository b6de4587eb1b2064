// Saved voices over HTTP. Their list is the speech dialect's, with every other voice.
#pragma once

#include "server/http/routes.h"
#include "server/services.h"

namespace kinevox::voices {

void add_routes(http::Routes& routes, const Services& services);

}  // namespace kinevox::voices
