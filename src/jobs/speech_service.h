// The one way from a request for speech to its result, for every front end.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <utility>

#include "hub/hub.h"
#include "request/speech.h"

namespace kinevox {

struct SpeechOutput {
  int descriptor = -1;  // It stays the caller's. Anything but a regular file gets the audio as it is made.
  std::string name;     // For errors.
};

struct SpeechJobEvents {
  std::function<void(const std::string&)> notice = [](const std::string&) {};   // On the choice of a model.
  std::function<void(const std::string&)> loading = [](const std::string&) {};  // With the model's name.
  SpeechEvents speech;  // The first progress, of nothing, marks the end of loading.
};

class SpeechService {
 public:
  SpeechService(Hub hub, std::filesystem::path worker_program)
      : hub_(std::move(hub)), worker_program_(std::move(worker_program)) {}

  // Validates the request, chooses and fetches its model, and runs it in a worker, which is gone when this returns.
  // What can be refused without the model's weights is refused before they are downloaded.
  SpeechResult speak(const SpeechRequest& request, const SpeechOutput& output, const SpeechJobEvents& events) const;

 private:
  Hub hub_;
  std::filesystem::path worker_program_;
};

}  // namespace kinevox
