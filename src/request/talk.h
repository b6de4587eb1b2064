// A request for a talking clip: speech, and then a clip of the photo that follows it.
#pragma once

#include <optional>

#include "request/cue.h"
#include "request/speech.h"
#include "request/video.h"

namespace kinevox {

struct TalkRequest {
  std::optional<SpeechRequest> speech;  // Absent if the video's `audio` is the speech.
  VideoRequest video;
  std::optional<CaptionUnit> subtitles;  // Absent for no subtitle track.
};

}  // namespace kinevox
