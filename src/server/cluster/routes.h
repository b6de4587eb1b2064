#pragma once

#include "server/http/routes.h"
#include "server/services.h"

namespace kinevox::cluster {

void add_routes(http::Routes& routes, const Services& services);

}  // namespace kinevox::cluster
