#include "models/whisper/greedy.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "base/error.h"

namespace kinevox::whisper {
namespace {

constexpr float kNever = -std::numeric_limits<float>::infinity();
constexpr float kNegligible = 25;  // Under the largest logit.

float log_sum_exp(std::span<const float> logits) {
  const float largest = std::ranges::max(logits);
  if (largest == kNever) return kNever;
  double sum = 0;
  for (const float logit : logits) sum += logit > largest - kNegligible ? std::exp(logit - largest) : 0;
  return largest + static_cast<float>(std::log(sum));
}

std::vector<float> checked(std::vector<float> logits) {
  if (std::isfinite(logits.front())) return logits;
  throw Error({.code = ErrorCode::bad_model,
               .field = "model",
               .cause = "Whisper computed values that are not numbers, so its weights may be damaged.",
               .remedy = "Check them with `kinevox pull`."});
}

// Timestamps open and close each segment, never go back, and come whenever they are together likelier than any word.
void keep_to_timestamp_rules(std::span<float> logits, std::span<const int> so_far, const WhisperConfig& c) {
  const int first = c.tokens.first_timestamp();
  const auto forbid = [&](int from, int to) { std::fill(logits.begin() + from, logits.begin() + to, kNever); };
  const auto is_timestamp = [&](int token) { return token >= first; };
  logits[c.tokens.no_timestamps] = kNever;
  if (so_far.empty()) {
    forbid(0, first);
    forbid(first + c.latest_first_tick + 1, c.vocabulary);
    return;
  }
  const bool closed = is_timestamp(so_far.back()) && so_far.size() >= 2 && !is_timestamp(so_far[so_far.size() - 2]);
  if (closed) forbid(0, c.tokens.end);
  if (is_timestamp(so_far.back()) && !closed) forbid(first, c.vocabulary);
  if (const auto last = std::find_if(so_far.rbegin(), so_far.rend(), is_timestamp); last != so_far.rend()) {
    forbid(first, closed ? *last : *last + 1);
  }
  if (log_sum_exp(logits.subspan(first)) > std::ranges::max(logits.first(first))) forbid(0, first);
}

}  // namespace

Glance glance(const Decoder& decoder, const WhisperConfig& c, Decoder::Window& window) {
  const std::vector<float> logits = checked(decoder.predict(window, std::span(&c.tokens.start, 1), 0));
  const auto likeliest =
      std::ranges::max_element(c.tokens.languages, {}, [&](const auto& language) { return logits[language.second]; });
  return {.language = c.tokens.languages.empty() ? "en" : likeliest->first,
          .no_speech = std::exp(logits[c.tokens.no_speech()] - log_sum_exp(logits))};
}

std::vector<int> prompt_for(const Task& task, const WhisperConfig& c) {
  std::vector<int> prompt;
  if (!task.context.empty()) {
    prompt.push_back(c.tokens.previous());
    const std::ptrdiff_t kept = std::min<std::ptrdiff_t>(std::ssize(task.context), c.most_tokens / 2 - 1);
    prompt.insert(prompt.end(), task.context.end() - kept, task.context.end());
  }
  prompt.push_back(c.tokens.start);
  if (!c.tokens.languages.empty())
    prompt.insert(prompt.end(), {c.tokens.languages.at(task.language), c.tokens.transcribe});
  if (!task.timestamps) prompt.push_back(c.tokens.no_timestamps);
  return prompt;
}

Decoded decode(const Decoder& decoder, const WhisperConfig& c, Decoder::Window& window, const Task& task, int limit,
               const Heartbeat& heartbeat) {
  std::vector<int> unread = prompt_for(task, c);
  limit = std::min(limit, c.most_tokens - static_cast<int>(unread.size()));
  Decoded decoded{.cut_short = true};
  for (int position = 0; std::ssize(decoded.tokens) < limit;) {
    std::vector<float> logits = checked(decoder.predict(window, unread, position));
    position += static_cast<int>(unread.size());
    for (const int id : c.suppressed) logits[id] = kNever;
    if (decoded.tokens.empty()) {
      for (const int id : c.suppressed_first) logits[id] = kNever;
    }
    if (task.timestamps) keep_to_timestamp_rules(logits, decoded.tokens, c);
    const int next = static_cast<int>(std::ranges::max_element(logits) - logits.begin());
    decoded.log_probability += logits[next] - log_sum_exp(logits);
    if (next == c.tokens.end) {
      decoded.cut_short = false;
      break;
    }
    decoded.tokens.push_back(next);
    unread = {next};
    heartbeat();
  }
  decoded.log_probability /= static_cast<double>(decoded.tokens.size() + (decoded.cut_short ? 0 : 1));
  return decoded;
}

}  // namespace kinevox::whisper
