#include "jobs/fit.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "hub/wording.h"
#include "request/checks.h"
#include "text/script.h"

namespace kinevox {
namespace {

using enum ModelKind::Variant;

// The first option given that only Qwen3-TTS honours, or null.
const char* qwen3_tts_option(const SpeechRequest& request) {
  const std::array<std::pair<const char*, bool>, 10> options = {{
      {"ref_audio", request.ref_audio.has_value()},
      {"instruct", request.instruct.has_value()},
      {"top_k", request.sampling.top_k.has_value()},
      {"top_p", request.sampling.top_p.has_value()},
      {"repetition_penalty", request.repetition_penalty.has_value()},
      {"subtalker_temperature", request.subtalker.temperature.has_value()},
      {"subtalker_top_k", request.subtalker.top_k.has_value()},
      {"subtalker_top_p", request.subtalker.top_p.has_value()},
      {"max_tokens", request.max_tokens.has_value()},
      {"quantize", request.quantize.value_or(Quantization::none) != Quantization::none},
  }};
  for (const auto& [field, given] : options) {
    if (given) return field;
  }
  return nullptr;
}

// Whether the starter voice would do.
bool may_be_english(std::string_view language) {
  const std::string name = lower_case(language.substr(0, language.find_first_of("-_")));
  return name == "auto" || name == "english" || name == "en" || name == "eng";
}

void check_piper(const SpeechRequest& request, std::string_view name) {
  if (const char* field = qwen3_tts_option(request)) {
    throw refusal(field, fmt::format("{} is a Piper voice, and only Qwen3-TTS has this option.", name),
                  "Leave the option out, or name no voice or model so that one that has it is chosen.");
  }
  if (request.model && request.voice && request.model != request.voice) {
    throw refusal("voice", fmt::format("The model {} is a voice in itself.", name),
                  "Name either the model or the voice.");
  }
}

void check_qwen3_tts(const SpeechRequest& request, ModelKind kind, std::string_view name) {
  if (request.ref_audio && kind.variant != base) {
    throw refusal("ref_audio", fmt::format("{} cannot clone a voice.", name),
                  "Use a Base model, such as qwen3-tts-0.6b-base.");
  }
  if (request.voice && kind.variant != custom_voice) {
    throw refusal("voice", fmt::format("{} has no preset voices.", name),
                  is_piper_voice(*request.voice) ? "A Piper voice is a model in itself, so leave the model out."
                                                 : fmt::format("Use a CustomVoice model, such as {}.", kMainModel));
  }
  if (request.instruct && (kind.variant == base || (kind.variant == custom_voice && kind.small))) {
    throw refusal(
        "instruct", fmt::format("{} does not follow instructions.", name),
        "Use qwen3-tts-1.7b-customvoice to direct a preset voice, or qwen3-tts-1.7b-voicedesign to describe one.");
  }
}

}  // namespace

SpeechNeeds needs_of(const SpeechRequest& request) {
  const Script script = main_script(request.text);
  if (script == Script::other && !request.voice) {
    throw refusal("text", "The text is in a script that neither the starter voice nor Qwen3-TTS reads.",
                  "Name a voice for its language from `kinevox list --voices`.");
  }
  return {.voice = request.voice,
          .cloning = request.ref_audio.has_value(),
          .instruct = request.instruct.has_value(),
          .qwen3_tts = qwen3_tts_option(request) != nullptr || !may_be_english(request.language.value_or("auto")) ||
                       script != Script::latin};
}

void check_fit(const SpeechRequest& request, ModelKind kind, std::string_view name) {
  if (request.speaker && (kind.variant != piper || (!request.voice && !request.model))) {
    throw refusal("speaker", "Only a Piper voice that holds several people has speakers to choose from.",
                  "Name such a voice too. A preset of Qwen3-TTS is a voice, not a speaker.");
  }
  if (kind.variant == piper) {
    check_piper(request, name);
  } else {
    check_qwen3_tts(request, kind, name);
  }
}

}  // namespace kinevox
