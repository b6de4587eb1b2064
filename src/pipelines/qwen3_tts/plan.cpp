#include "pipelines/qwen3_tts/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "pipelines/qwen3_tts/recording.h"
#include "pipelines/reading.h"
#include "pipelines/refusals.h"
#include "text/unicode.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr std::size_t kShortestSplit = 24;  // As a spoken length.

void refuse_foreign_options(const SpeechRequest& request, const ModelConfig& model, const std::string& name) {
  refuse_diffusion_options(request, name);
  if (request.speaker) {
    throw refusal("speaker", fmt::format("Only Piper voices have speakers, and {} is Qwen3-TTS.", name),
                  "Name a preset of a CustomVoice model as the voice instead.");
  }
  if (request.voice && model.variant != Variant::custom_voice) {
    throw refusal("voice", fmt::format("{} has no preset voices.", name),
                  model.variant == Variant::base ? "Use a CustomVoice model, or give a recording to clone."
                                                 : "Use a CustomVoice model, or describe the voice in an instruction.");
  }
  if (request.instruct && !model.follows_instructions) {
    throw refusal("instruct", fmt::format("{} was not trained to follow instructions.", name),
                  "Use the 1.7B CustomVoice model or VoiceDesign, or leave the option out.");
  }
  if (request.ref_audio && model.variant != Variant::base) {
    throw refusal("ref_audio", fmt::format("{} cannot clone a voice.", name),
                  "Use a Base model, or leave the option out.");
  }
}

// With no voice asked for, a native speaker of the language if the model has one.
std::string choose_preset(const SpeechRequest& request, const std::string& language, const Description& description) {
  if (request.voice) return to_lower(*request.voice);
  const auto& speakers = description.model.speakers;
  if (speakers.empty()) {
    throw bad_model_file((description.files.path / "config.json").string(),
                         "lists no speakers for a CustomVoice model");
  }
  static const std::map<std::string, std::string> natives = {
      {"chinese", "vivian"}, {"japanese", "ono_anna"}, {"korean", "sohee"}};
  const std::string preferred = natives.contains(language) ? natives.at(language) : "ryan";
  return speakers.contains(preferred) ? preferred : speakers.begin()->first;
}

std::string words_of(const std::optional<std::string>& option, const char* field, std::string_view what) {
  if (!option) return {};
  if (!has_words(*option))
    throw refusal(field, fmt::format("The {} has no words.", what), "Give some, or leave the option out.");
  return std::string(trim(*option));
}

Sampling overridden(const Sampling& defaults, const SamplingOptions& options) {
  return {.temperature = static_cast<float>(options.temperature.value_or(defaults.temperature)),
          .top_k = options.top_k.value_or(defaults.top_k),
          .top_p = static_cast<float>(options.top_p.value_or(defaults.top_p))};
}

GenerationConfig overridden(GenerationConfig config, const SpeechRequest& request) {
  if (request.sampling.temperature == 0.0) config.predictor.temperature = 0;
  config.talker = overridden(config.talker, request.sampling);
  config.predictor = overridden(config.predictor, request.subtalker);
  config.repetition_penalty = static_cast<float>(request.repetition_penalty.value_or(config.repetition_penalty));
  return config;
}

}  // namespace

Plan make_plan(const SpeechRequest& request, const Description& description) {
  const ModelConfig& model = description.model;
  refuse_foreign_options(request, model, description.files.name);
  Plan plan{.instruction = words_of(request.instruct, "instruct", "instruction"),
            .transcript = words_of(request.ref_text, "ref_text", "transcript"),
            .generation = overridden(description.generation, request),
            .seed = request.seed};
  if (request.max_tokens) plan.max_samples = (*request.max_tokens - std::int64_t{1}) * description.codec.frame_samples;

  const std::string language = language_name(request.language.value_or("auto"));
  plan.language_name = language;
  if (model.variant == Variant::custom_voice) plan.preset = choose_preset(request, language, description);
  plan.language = find_language(model, language, plan.preset ? &find_speaker(model, *plan.preset) : nullptr);
  if (request.ref_audio && request.conditioning_cache) {
    plan.cached.emplace(*request.ref_audio, plan.transcript, *request.conditioning_cache);
  } else if (request.ref_audio) {
    plan.recording = read_recording(*request.ref_audio);
  }
  return plan;
}

std::vector<Passage> split_piece(const Passage& piece) {
  const std::size_t limit = 2 * spoken_length(piece.text) / 3;
  std::vector<Passage> parts =
      cut_into_pieces(piece.text, {.longest_piece = limit, .longest_sentence = std::max(limit, kShortestSplit)});
  if (parts.size() < 2) return {};
  parts.back().end = piece.end;
  return parts;
}

}  // namespace kinevox::qwen3_tts
