// Kinevox's own API. Its files and its list of models have OpenAI's shapes.
#pragma once

#include "server/http/routes.h"
#include "server/services.h"

namespace kinevox::native {

void add_job_routes(http::Routes& routes, const Services& services);
void add_queue_routes(http::Routes& routes, const Services& services);
void add_media_routes(http::Routes& routes, const Services& services);
void add_secret_routes(http::Routes& routes, const Services& services);
void add_file_routes(http::Routes& routes, const Services& services);
void add_model_routes(http::Routes& routes, const Services& services);
void add_status_routes(http::Routes& routes, const Services& services);

inline void add_routes(http::Routes& routes, const Services& services) {
  for (const auto add : {add_job_routes, add_queue_routes, add_file_routes, add_media_routes, add_model_routes,
                         add_status_routes, add_secret_routes}) {
    add(routes, services);
  }
}

// The answer to GET /v1/media/{id}/picture, which with no query is also a video's thumbnail.
http::Response media_picture(const http::Request& request, const Services& services);

}  // namespace kinevox::native
