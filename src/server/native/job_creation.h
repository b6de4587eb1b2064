// POST /v1/jobs: from a request of any kind to a job, or to what that job would be.
#pragma once

#include "server/http/routes.h"
#include "server/services.h"

namespace kinevox::native {

http::Response create_job(const http::Request& request, const Services& services);

}  // namespace kinevox::native
