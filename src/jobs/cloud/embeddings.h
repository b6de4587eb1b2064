#pragma once

#include <stop_token>

#include "base/held_file.h"
#include "jobs/runtime.h"

namespace kinevox {

// Refuses a model on disk that the service could not be told of. It makes no request.
void check_known_to_cloud(const VideoModel& model);

// Has the LTX cloud encode the request's prompt for `model`, and gives a file for the request's `embeddings`.
HeldFile embed_in_cloud(Runtime& runtime, const VideoRequest& request, const VideoModel& model, const Route& route,
                        const std::stop_token& stop);

}  // namespace kinevox
