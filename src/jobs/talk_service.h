// The one way from a request for a talking clip to its result, for every front end: the speech goes to a private file,
// and the clip is made from that sound.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "jobs/speech_service.h"
#include "jobs/video_service.h"
#include "request/talk.h"

namespace kinevox {

struct TalkOutline {
  std::optional<SpeechOutline> speech;  // If it is yet to be made. The clip's length and parts are then estimates.
  VideoOutline video;
  std::string prompt;  // The request's, or the default if that is empty.
};

// The `fraction` of either kind of progress is of the whole job.
struct TalkEvents {
  std::function<void(const TalkOutline&)> planned = [](const TalkOutline&) {};  // Before any download or wait.
  std::function<void(const SpeechProgress&)> speaking = [](const SpeechProgress&) {};
  VideoJobEvents clip;  // Its `planned` has the true length, and its `warning` hears of the speech too.
};

struct TalkResult {
  std::optional<SpeechResult> speech;
  VideoResult video;
};

// Thread-safe.
class TalkService {
 public:
  explicit TalkService(Runtime& runtime) : runtime_(runtime), speech_(runtime), video_(runtime) {}

  // What make() would do, or its refusal of either half. It needs no lease, and downloads only a server's Piper voice.
  TalkOutline outline(const TalkRequest& request, const std::stop_token& stop = {}) const;

  // `output` stays the caller's, and errors call it `output_name`. Each half takes the lease and tells its route.
  TalkResult make(const TalkRequest& request, int output, const std::string& output_name, const TalkEvents& events,
                  const Run& run) const;

 private:
  Runtime& runtime_;
  SpeechService speech_;
  VideoService video_;
};

}  // namespace kinevox
