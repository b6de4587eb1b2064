// What the services give, as JSON, for the command line and the server alike. request/reports.h has the rest.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "jobs/image_service.h"
#include "jobs/talk_service.h"
#include "jobs/video_service.h"

namespace kinevox {

// What a dry run tells: the plan, and `on_disk`.
nlohmann::ordered_json report_of(const VideoRequest& request, const VideoOutline& outline);
nlohmann::ordered_json report_of(const ImageRequest& request, const ImageOutline& outline);

// A clip's, with `prompt`, `speech_model`, and `estimated` if the speech is yet to be made.
nlohmann::ordered_json report_of(const TalkRequest& request, const TalkOutline& outline);

// A clip's result, with `speech` if that was made too. `route` is the clip's.
nlohmann::ordered_json report_of(const TalkRequest& request, const Route& route, const TalkResult& result,
                                 double total);

}  // namespace kinevox
