// The one way from a request for speech to its result, for every front end.
#pragma once

#include <stop_token>
#include <string>

#include "jobs/run.h"
#include "jobs/runtime.h"
#include "request/speech.h"

namespace kinevox {

struct SpeechOutput {
  int descriptor = -1;   // It stays the caller's. Anything but a regular file gets the audio as it is made.
  std::string name;      // For errors.
  bool may_kill = true;  // A worker that is slow to stop. False for a stream, whose listeners leave all the time.
};

struct SpeechOutline {
  std::string model;
  std::string note;  // On the choice of the model. May be empty.
  Route route;
};

// Thread-safe. A request's `voice` may be a saved one.
class SpeechService {
 public:
  explicit SpeechService(Runtime& runtime) : runtime_(runtime) {}

  // The model's name, or a refusal of what takes no worker to refuse.
  std::string choose(const SpeechRequest& request) const;

  // What speak() would do now. It also refuses all that speak() would refuse before its first byte, as far as
  // that takes no download but a server's of a Piper voice.
  SpeechOutline outline(const SpeechRequest& request, const std::stop_token& stop = {}) const;

  // What can be refused without the model's weights is refused before they are downloaded or waited for. With a `feed`,
  // its text follows the request's, which may then be empty.
  SpeechResult speak(const SpeechRequest& request, const SpeechOutput& output, const SpeechEvents& events,
                     const Run& run, TextFeed* feed = nullptr) const;

  void warm_up(const std::string& name, const Preference& preference, const Run& run) const;

  SpeechPreview preview(const SpeechRequest& request, const std::stop_token& stop = {}) const;

 private:
  // For a request that names no saved voice.
  SpeechResult speak_plain(const SpeechRequest& request, const SpeechOutput& output, const SpeechEvents& events,
                           const Run& run, TextFeed* feed) const;

  Runtime& runtime_;
};

}  // namespace kinevox
