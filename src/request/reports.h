// Results as JSON: what `say --json` and `video --json` print, and what a job's `result` holds.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "request/route.h"
#include "request/speech.h"
#include "request/video.h"

namespace kinevox {

double to_millisecond(double seconds);

// `total` is the seconds that it all took.
nlohmann::ordered_json report_of(const SpeechRequest& request, const SpeechResult& result, double total);

nlohmann::ordered_json report_of(const VideoRequest& request, const Route& route, const VideoResult& result,
                                 double total);

// The fields of that which a dry run knows too.
nlohmann::ordered_json report_of(const VideoRequest& request, const Route& route, const std::string& model,
                                 const PlannedVideo& planned);

}  // namespace kinevox
