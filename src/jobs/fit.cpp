#include "jobs/fit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "hub/wording.h"
#include "jobs/voices/name.h"
#include "request/checks.h"
#include "text/script.h"

namespace kinevox {
namespace {

using enum ModelKind::Variant;

// The first of some fields that is given, or null.
const char* first_given(std::initializer_list<std::pair<const char*, bool>> fields) {
  const auto* found = std::ranges::find_if(fields, [](const auto& field) { return field.second; });
  return found == fields.end() ? nullptr : found->first;
}

const char* qwen3_tts_option(const SpeechRequest& request) {
  return first_given({
      {"ref_audio", request.ref_audio.has_value()},
      {"ref_text", request.ref_text.has_value()},
      {"instruct", request.instruct.has_value()},
      {"top_k", request.sampling.top_k.has_value()},
      {"top_p", request.sampling.top_p.has_value()},
      {"repetition_penalty", request.repetition_penalty.has_value()},
      {"subtalker_temperature", request.subtalker.temperature.has_value()},
      {"subtalker_top_k", request.subtalker.top_k.has_value()},
      {"subtalker_top_p", request.subtalker.top_p.has_value()},
  });
}

const char* vibevoice_option(const SpeechRequest& request) {
  return first_given({
      {"cfg_scale", request.cfg_scale.has_value()},
      {"steps", request.steps.has_value()},
      {"solver", request.solver.has_value()},
  });
}

const char* option_beyond_piper(const SpeechRequest& request) {
  return first_given({
      {"max_tokens", request.max_tokens.has_value()},
      {"quantize", request.quantize.value_or(Quantization::none) != Quantization::none},
  });
}

bool names_language(const SpeechRequest& request) { return !same_name(request.language.value_or("auto"), "auto"); }

// "NAME is WHAT, and REASON."
Error lacks_option(const char* field, std::string_view name, std::string_view what, std::string_view reason) {
  return refusal(field, fmt::format("{} is {}, and {}.", name, what, reason),
                 "Leave the option out, or name no voice or model so that one that has it is chosen.");
}

void check_piper(const SpeechRequest& request, std::string_view name) {
  if (const char* field = qwen3_tts_option(request)) {
    throw lacks_option(field, name, "a Piper voice", "only Qwen3-TTS has this option");
  }
  if (const char* field = option_beyond_piper(request)) {
    throw lacks_option(field, name, "a Piper voice", "only Qwen3-TTS and VibeVoice have this option");
  }
  if (request.model && request.voice && request.model != request.voice) {
    throw refusal("voice", fmt::format("The model {} is a voice in itself.", name),
                  "Name either the model or the voice.");
  }
}

void check_vibevoice(const SpeechRequest& request, std::string_view name) {
  if (request.ref_audio) {
    throw refusal(
        "ref_audio",
        fmt::format("{} cannot clone a voice: VibeVoice Realtime was published without the encoder for it.", name),
        "Use one of its presets, or a Base model such as qwen3-tts-0.6b-base.");
  }
  if (const char* field = qwen3_tts_option(request))
    throw lacks_option(field, name, "VibeVoice", "only Qwen3-TTS has this option");
  if (request.sampling.temperature) {
    throw refusal("temperature", fmt::format("{} is VibeVoice, which draws no tokens and so has no temperature.", name),
                  "Leave the option out. The seed and the guidance scale vary its speech.");
  }
  if (names_language(request)) {
    throw refusal("language", fmt::format("{} takes its language from the voice.", name),
                  "Leave the option out, and choose a voice in that language.");
  }
}

void check_qwen3_tts(const SpeechRequest& request, ModelKind kind, std::string_view name) {
  if (request.ref_audio && kind.variant != base) {
    throw refusal("ref_audio", fmt::format("{} cannot clone a voice.", name),
                  "Use a Base model, such as qwen3-tts-0.6b-base.");
  }
  if (request.voice && kind.variant == base && !is_reserved_voice_name(*request.voice)) {
    throw refusal("voice",
                  fmt::format("There is no saved voice called '{}', and {} has no preset voices.",
                              printable(*request.voice), name),
                  "Use a name from `kinevox voices list`.");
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

bool may_be_english(std::string_view language) {
  const std::string name = lower_case(language.substr(0, language.find_first_of("-_")));
  return name == "auto" || name == "english" || name == "en" || name == "eng";
}

SpeechNeeds needs_of(const SpeechRequest& request) {
  const Script script = main_script(request.text);
  if (script == Script::other && !request.voice) {
    throw refusal("text", "The text is in a script that neither the starter voice nor Qwen3-TTS reads.",
                  "Name a voice for its language from `kinevox list --voices`.");
  }
  return {.voice = request.voice,
          .cloning = request.ref_audio.has_value(),
          .instruct = request.instruct.has_value(),
          .vibevoice = vibevoice_option(request) != nullptr,
          .qwen3_tts = qwen3_tts_option(request) != nullptr || !may_be_english(request.language.value_or("auto")) ||
                       script != Script::latin,
          .no_piper = option_beyond_piper(request) != nullptr,
          .no_vibevoice = request.sampling.temperature || names_language(request)};
}

void check_fit(const SpeechRequest& request, ModelKind kind, std::string_view name) {
  if (request.speaker && (kind.variant != piper || (!request.voice && !request.model))) {
    throw refusal("speaker", "Only a Piper voice that holds several people has speakers to choose from.",
                  "Name such a voice too. A preset is a voice, not a speaker.");
  }
  if (const char* field = vibevoice_option(request); field != nullptr && kind.variant != vibevoice) {
    throw lacks_option(field, name, kind.variant == piper ? "a Piper voice" : "Qwen3-TTS",
                       "only VibeVoice has this option");
  }
  if (kind.variant == piper) {
    check_piper(request, name);
  } else if (kind.variant == vibevoice) {
    check_vibevoice(request, name);
  } else {
    check_qwen3_tts(request, kind, name);
  }
}

void check_preset(const SpeechRequest& request, const std::vector<std::string>& presets, std::string_view name) {
  if (!request.voice || presets.empty()) return;
  const std::string& voice = *request.voice;
  if (std::ranges::any_of(presets, [&](const std::string& preset) { return same_name(preset, voice); })) return;
  throw refusal("voice", fmt::format("{} has no voice called '{}'.", name, printable(voice)),
                fmt::format("{}Use one of {}.", suggest(voice, presets), fmt::join(presets, ", ")));
}

}  // namespace kinevox
