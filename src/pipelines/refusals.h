#pragma once

#include "request/checks.h"
#include "request/speech.h"
#include "text/utf8.h"

namespace kinevox {

// In quotes, to name a piece in a message.
inline std::string opening_words(std::string_view text) {
  std::string_view rest = text;
  for (int i = 0; i < 40 && !rest.empty() && rest.front() != '\n'; ++i) take_utf8(rest);
  return fmt::format("\"{}{}\"", text.substr(0, text.size() - rest.size()), rest.empty() ? "" : "...");
}

inline Error nothing_to_say() {
  return refusal("text", "The text has nothing that this voice can say.", "Give some words, in the voice's language.");
}

// For a model that draws its frames in another way than VibeVoice.
inline void refuse_diffusion_options(const SpeechRequest& request, std::string_view model) {
  const char* field = request.cfg_scale ? "cfg_scale" : request.steps ? "steps" : request.solver ? "solver" : nullptr;
  if (field == nullptr) return;
  throw refusal(field, fmt::format("{} has no diffusion head, so it takes no {}.", model, field),
                "Leave the option out, or use VibeVoice.");
}

}  // namespace kinevox
