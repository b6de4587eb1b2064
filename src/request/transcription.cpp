#include "request/transcription.h"

#include <fmt/core.h>

#include <array>

#include "request/checks.h"
#include "request/speech.h"

namespace kinevox {

void validate(const TranscriptionRequest& request) {
  constexpr const char* kRemedy = "Give one, or leave the option out.";
  if (request.audio.empty()) throw refusal("file", "The recording's path is empty.", "Give a file with sound.");
  if (request.language && is_blank(*request.language)) throw refusal("language", "The language is empty.", kRemedy);
  if (request.listener.model && is_blank(*request.listener.model)) {
    throw refusal("model", "The model's name is empty.", kRemedy);
  }
  if (request.prompt && request.prompt->size() > kMaxPromptBytes) {
    throw refusal("prompt", fmt::format("The prompt is longer than {} KiB.", kMaxPromptBytes >> 10), "Shorten it.");
  }
}

std::string_view to_string(SpeechFault::Kind kind) {
  constexpr std::array kNames = {"dropped", "repeated", "invented", "garbled"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string describe(const SpeechFault& fault) {
  using enum SpeechFault::Kind;
  if (fault.kind == garbled && fault.heard.empty())
    return fmt::format(R"(made other sounds near "{}")", fault.expected);
  if (fault.kind == garbled) return fmt::format(R"(said "{}" for "{}")", fault.heard, fault.expected);
  return fmt::format(R"({} "{}")", to_string(fault.kind), fault.kind == dropped ? fault.expected : fault.heard);
}

}  // namespace kinevox
