#include "request/speech.h"

#include <fmt/core.h>

#include <random>
#include <string_view>

#include "request/checks.h"

namespace kinevox {
namespace {

void check_words(const char* field, std::string_view what, const std::optional<std::string>& value) {
  if (!value) return;
  if (is_blank(*value))
    throw refusal(field, fmt::format("The {} is empty.", what), "Give one, or leave the option out.");
  if (value->size() > kMaxPromptBytes) {
    throw refusal(field, fmt::format("The {} is longer than {} KiB.", what, kMaxPromptBytes >> 10), "Shorten it.");
  }
}

void check_sampling(const std::string& prefix, const SamplingOptions& options) {
  check_range(prefix + "temperature", options.temperature, 0.0, 10.0, ", where 0 is the least random");
  check_range(prefix + "top_k", options.top_k, 0, 1'000'000, ", where 0 keeps every token");
  check_range(prefix + "top_p", options.top_p, 0.0, 1.0, ", where 1 keeps every token");
}

}  // namespace

void validate(const SpeechRequest& request) {
  if (is_blank(request.text)) throw refusal("text", "The text is empty.", "Give some words to say.");
  validate_options(request);
}

void validate_options(const SpeechRequest& request) {
  if (request.text.size() > kMaxTextBytes) {
    throw refusal("text", fmt::format("The text is longer than {} MiB.", kMaxTextBytes >> 20), "Split it into parts.");
  }
  check_words("model", "model's name", request.model);
  check_words("voice", "voice's name", request.voice);
  check_words("speaker", "speaker's name", request.speaker);
  check_words("instruct", "instruction", request.instruct);
  check_words("language", "language", request.language);
  check_words("ref_text", "transcript", request.ref_text);
  if (request.ref_audio && request.ref_audio->empty()) {
    throw refusal("ref_audio", "The recording's path is empty.", "Give one, or leave the option out.");
  }
  if (request.ref_text && !request.ref_audio) {
    throw refusal("ref_text", "There is a transcript but no recording.",
                  "Give the reference audio that it transcribes too.");
  }
  if (request.ref_audio && request.voice) {
    throw refusal("voice", "A recording to clone and a voice by name are two voices.", "Give one of them.");
  }
  if (request.ref_audio && request.instruct) {
    throw refusal("instruct", "No model both clones a recording and follows an instruction.", "Give one of them.");
  }

  check_sampling("", request.sampling);
  check_sampling("subtalker_", request.subtalker);
  check_range("repetition_penalty", request.repetition_penalty, 0.1, 10.0, ", where 1 is no penalty");
  check_range("max_tokens", request.max_tokens, 2, 1'000'000'000, "; a second of speech takes 12.5");
  check_range("cfg_scale", request.cfg_scale, 0.0, 10.0, ", where 1 is no guidance");
  check_range("steps", request.steps, 1, 100);
  if (request.sample_rate) check_sample_rate(request.format, *request.sample_rate);
  check_range("speed", std::optional(request.speed), 0.25, 4.0, ", where 1 is the model's own");
}

Solver parse_solver(std::string_view name) {
  for (const Solver solver : {Solver::sde, Solver::ode}) {
    if (name == to_string(solver)) return solver;
  }
  throw refusal("solver", fmt::format("There is no solver called '{}'.", name), "Use sde or ode.");
}

std::string_view to_string(Solver solver) { return solver == Solver::sde ? "sde" : "ode"; }

Error blame(std::string field, const Error& error) {
  if (error.code() == ErrorCode::disk_full) return error;  // No field's fault, and the same request may yet succeed.
  return Error({.code = ErrorCode::invalid_request,
                .field = std::move(field),
                .cause = error.details().cause,
                .remedy = error.details().remedy});
}

std::uint64_t random_seed() { return static_cast<std::uint32_t>(std::random_device()()); }

}  // namespace kinevox
