// `say` through a server.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cli/client/venue.h"
#include "cli/say_io.h"

namespace kinevox {

// Commits `output` and gives the report, with its path; or null, if the command must do the work by itself.
nlohmann::ordered_json say_on_server(const Venue& venue, const SpeechRequest& request, SayOutput& output,
                                     StatusLine& status);

}  // namespace kinevox
