// The routes of a job that is made line by line: its lines, their sound, its captions, and remaking.
#pragma once

#include "server/http/routes.h"
#include "server/line_shelf.h"
#include "server/services.h"

namespace kinevox::native {

void add_line_routes(http::Routes& routes, const Services& services, const LineShelf& shelf);

}  // namespace kinevox::native
