// Which kinds of model a request's options call for, and which they rule out. It takes no model file to know.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hub/choice.h"
#include "request/speech.h"

namespace kinevox {

// Whether `language` is English, or is left to the model.
bool may_be_english(std::string_view language);

SpeechNeeds needs_of(const SpeechRequest& request);

// Refuses, by name, an option that no model of this kind can honour. `name` is the model's.
void check_fit(const SpeechRequest& request, ModelKind kind, std::string_view name);

// Refuses a voice that is not among a model's `presets` (from Hub::presets), if it has any.
void check_preset(const SpeechRequest& request, const std::vector<std::string>& presets, std::string_view name);

}  // namespace kinevox
