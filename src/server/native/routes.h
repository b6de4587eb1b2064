// Kinevox's own API. Its files and its list of models have OpenAI's shapes.
#pragma once

#include "server/http/routes.h"
#include "server/services.h"

namespace kinevox::native {

void add_job_routes(http::Routes& routes, const Services& services);
void add_file_routes(http::Routes& routes, const Services& services);
void add_model_routes(http::Routes& routes, const Services& services);
void add_status_routes(http::Routes& routes, const Services& services);

inline void add_routes(http::Routes& routes, const Services& services) {
  for (const auto add : {add_job_routes, add_file_routes, add_model_routes, add_status_routes}) add(routes, services);
}

}  // namespace kinevox::native
