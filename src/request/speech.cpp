#include "request/speech.h"

#include <fmt/core.h>

#include <random>
#include <string_view>

namespace kinevox {
namespace {

[[noreturn]] void refuse(std::string field, std::string cause, std::string remedy) {
  throw Error({.code = ErrorCode::invalid_request,
               .field = std::move(field),
               .cause = std::move(cause),
               .remedy = std::move(remedy)});
}

bool is_blank(std::string_view text) { return text.find_first_not_of(" \t\n\v\f\r") == std::string_view::npos; }

void check_words(const char* field, std::string_view what, const std::optional<std::string>& value) {
  if (!value) return;
  if (is_blank(*value)) refuse(field, fmt::format("The {} is empty.", what), "Give one, or leave the option out.");
  if (value->size() > kMaxPromptBytes) {
    refuse(field, fmt::format("The {} is longer than {} KiB.", what, kMaxPromptBytes >> 10), "Shorten it.");
  }
}

// The comparison is written so that NaN fails it.
template <class T>
void check_range(std::string field, const std::optional<T>& value, T low, T high, std::string_view hint) {
  if (!value || (*value >= low && *value <= high)) return;
  refuse(std::move(field), fmt::format("{} is out of range.", *value),
         fmt::format("Use a number from {} to {}{}.", low, high, hint));
}

void check_sampling(const std::string& prefix, const SamplingOptions& options) {
  check_range(prefix + "temperature", options.temperature, 0.0, 10.0, ", where 0 is the least random");
  check_range(prefix + "top_k", options.top_k, 0, 1'000'000, ", where 0 keeps every token");
  check_range(prefix + "top_p", options.top_p, 0.0, 1.0, ", where 1 keeps every token");
}

}  // namespace

void validate(const SpeechRequest& request) {
  if (is_blank(request.text)) refuse("text", "The text is empty.", "Give some words to say.");
  if (request.text.size() > kMaxTextBytes) {
    refuse("text", fmt::format("The text is longer than {} MiB.", kMaxTextBytes >> 20), "Split it into parts.");
  }
  check_words("model", "model's name", request.model);
  check_words("voice", "voice's name", request.voice);
  check_words("speaker", "speaker's name", request.speaker);
  check_words("instruct", "instruction", request.instruct);
  check_words("language", "language", request.language);
  check_words("ref_text", "transcript", request.ref_text);
  if (request.ref_audio && request.ref_audio->empty()) {
    refuse("ref_audio", "The recording's path is empty.", "Give one, or leave the option out.");
  }
  if (request.ref_text && !request.ref_audio) {
    refuse("ref_text", "There is a transcript but no recording.", "Give the reference audio that it transcribes too.");
  }
  if (request.ref_audio && request.voice) {
    refuse("voice", "A recording to clone and a voice by name are two voices.", "Give one of them.");
  }
  if (request.ref_audio && request.instruct) {
    refuse("instruct", "No model both clones a recording and follows an instruction.", "Give one of them.");
  }

  check_sampling("", request.sampling);
  check_sampling("subtalker_", request.subtalker);
  check_range("repetition_penalty", request.repetition_penalty, 0.1, 10.0, ", where 1 is no penalty");
  check_range("max_tokens", request.max_tokens, 2, 1'000'000'000, "; a second of speech takes 12.5");

  if (request.engine != "torch") {
    refuse("engine", fmt::format("This build has no engine called '{}'.", request.engine), "Use torch.");
  }
}

Error blame(std::string field, const Error& error) {
  return Error({.code = ErrorCode::invalid_request,
                .field = std::move(field),
                .cause = error.details().cause,
                .remedy = error.details().remedy});
}

std::uint64_t random_seed() { return static_cast<std::uint32_t>(std::random_device()()); }

}  // namespace kinevox
