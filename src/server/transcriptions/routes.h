// OpenAI's /v1/audio/transcriptions.
#pragma once

#include "server/http/routes.h"
#include "server/services.h"

namespace kinevox::transcriptions {

void add_routes(http::Routes& routes, const Services& services);

}  // namespace kinevox::transcriptions
