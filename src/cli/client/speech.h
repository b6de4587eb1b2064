// `say` through a server.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cli/client/venue.h"
#include "cli/say_captions.h"
#include "cli/say_io.h"
#include "jobs/speech_choice.h"

namespace kinevox {

// The speech model that the command would choose by itself, which the server may know by another name.
class SpeechOnServer {
 public:
  SpeechOnServer() = default;

  // Validates `request`, and gives it the server's name for that model.
  SpeechOnServer(const Venue& venue, SpeechRequest& request);

  void show_note() const;

  // In a result, and in one that is only the model's name. A folder goes by its path, and not by the server's name.
  void use_own_names(nlohmann::ordered_json& result) const;
  void use_own_name(nlohmann::ordered_json& model) const;

 private:
  std::optional<SpeechChoice> choice_;
  std::string server_name_;
  bool renamed_ = false;
};

// Commits `output` and `captions`, and gives the report with their paths; or null, if the command must do the work by
// itself.
nlohmann::ordered_json say_on_server(const Venue& venue, const BookRequest& request, SayOutput& output,
                                     SayCaptions& captions, StatusLine& status);

}  // namespace kinevox
