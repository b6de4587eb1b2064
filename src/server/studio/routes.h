// The studio's page and its files. They need no key: the page asks for it, and uses only the public API.
#pragma once

#include "server/http/routes.h"

namespace kinevox::studio {

void add_routes(http::Routes& routes);

}  // namespace kinevox::studio
