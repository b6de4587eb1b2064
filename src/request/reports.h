// Results as JSON: what a verb prints with --json, and what a job's `result` holds.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "request/image.h"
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

// The same two for an image.
nlohmann::ordered_json report_of(const ImageRequest& request, const Route& route, const ImageResult& result,
                                 double total);
nlohmann::ordered_json report_of(const ImageRequest& request, const Route& route, const std::string& model,
                                 const PlannedImage& planned);

}  // namespace kinevox
