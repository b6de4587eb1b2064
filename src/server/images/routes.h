// OpenAI's Images API, as an adapter over jobs of the kind `image`.
#pragma once

#include "server/http/routes.h"
#include "server/services.h"

namespace kinevox::images {

void add_routes(http::Routes& routes, const Services& services);

}  // namespace kinevox::images
