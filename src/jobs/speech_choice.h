// The model that serves a request for speech.
#pragma once

#include <string>

#include "jobs/models.h"
#include "request/speech.h"

namespace kinevox {

struct SpeechChoice {
  ListedModel model;
  std::string note;  // One line for the user. May be empty.
};

SpeechModel::Family family_of(ModelKind::Variant variant);

// The one that the request names; or else the policy's only one, or its default if it suits; or else choose_model()'s.
// Refuses an option that the model cannot honour.
SpeechChoice choose_speech(const Models& models, const SpeechRequest& request);

}  // namespace kinevox
