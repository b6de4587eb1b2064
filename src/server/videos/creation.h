// The routes that make a video: from OpenAI's fields, in a form or in JSON, to a job.
#pragma once

#include <string>
#include <vector>

#include "server/http/routes.h"
#include "server/services.h"

namespace kinevox::videos {

// A job of the kind `video`.
Job create(const http::Request& request, const Services& services);

// A `retake` of the body's `video`, or of the one that the path names.
Job edit(const http::Request& request, const Services& services);
Job remix(const http::Request& request, const Services& services);

// An `extend`.
Job extend(const http::Request& request, const Services& services);

// For their operations.
std::vector<http::Content> creation_body();
std::vector<http::Content> edit_body();
std::vector<http::Content> remix_body();
std::vector<http::Content> extension_body();

}  // namespace kinevox::videos
