// A transcript as OpenAI's verbose JSON, with some more fields, and as captions.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "request/captions.h"
#include "request/transcription.h"

namespace kinevox {

nlohmann::ordered_json report_of(const Transcript& transcript, Timing timing);

// From such a report, with Timing::words.
std::string captions_of(const nlohmann::ordered_json& report, CaptionFormat format, CaptionUnit unit);

}  // namespace kinevox
