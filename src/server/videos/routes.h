// OpenAI's Videos API. A video is a job of the kind "video", under the same id.
#pragma once

#include "server/http/routes.h"
#include "server/services.h"

namespace kinevox::videos {

void add_routes(http::Routes& routes, const Services& services);

}  // namespace kinevox::videos
