// POST /v1/videos: from OpenAI's fields, in a form or in JSON, to a job.
#pragma once

#include <string>

#include "server/http/request.h"
#include "server/services.h"

namespace kinevox::videos {

Job create(const http::Request& request, const Services& services);

// Of its body, as JSON and as a form.
std::string json_schema();
std::string form_schema();

}  // namespace kinevox::videos
