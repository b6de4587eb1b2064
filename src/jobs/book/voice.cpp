#include "jobs/book/voice.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "hub/hash.h"
#include "jobs/book/fingerprint.h"
#include "jobs/speech_choice.h"
#include "jobs/speech_length.h"
#include "request/checks.h"

namespace kinevox {
namespace {

using Variant = ModelKind::Variant;
using Family = SpeechModel::Family;

constexpr std::size_t kKeyDigits = 32;

// Of speech that is five times as slow as usual, with six seconds to spare. A model that has not stopped by then gives
// a take that fails, and not an error that ends the job.
int most_tokens(const std::string& spoken) { return static_cast<int>(75 + 62.5 * estimate_seconds({.text = spoken})); }

}  // namespace

std::optional<Error> obstacle_to_lines(const Models& models, const SpeechRequest& request) {
  if (request.max_tokens) {
    return refusal("max_tokens", "A limit on tokens is for speech that is made in one pass.", "Leave it out.");
  }
  if (std::error_code absent; request.ref_audio && std::filesystem::is_other(*request.ref_audio, absent)) {
    return refusal("ref_audio", "The recording is no file, so it cannot be read for each line.", "Save it to one.");
  }
  return VoicedRequest(models, request).run([&](const SpeechRequest& plain) -> std::optional<Error> {
    const ListedModel model = choose_speech(models, plain).model;
    if (model.kind.variant != Variant::voice_design && (model.kind.variant != Variant::base || plain.ref_audio))
      return std::nullopt;
    return refusal(plain.instruct ? "instruct" : "model",
                   fmt::format("{} would make up another speaker for each line.", model.name),
                   "Make a short sample, save it with `kinevox voices add`, and name that voice.");
  });
}

BookVoice::BookVoice(Runtime& runtime, SpeechRequest request, const std::stop_token& stop)
    : runtime_(runtime),
      given_(std::move(request)),
      outline_(SpeechService(runtime).outline(given_, stop)),
      voiced_(runtime.models(), given_),
      plain_(voiced_.run([](const SpeechRequest& plain) { return plain; })),
      model_(choose_speech(runtime.models(), plain_).model),
      files_{.family = family_of(model_.kind.variant)} {
  if (const std::optional<Error> obstacle = obstacle_to_lines(runtime.models(), given_)) throw Error(*obstacle);
  plain_.text.clear();
  if (model_.state == ListedModel::State::ready) fetch(stop);
}

bool BookVoice::is_greedy() const {
  return plain_.sampling.temperature == 0.0 && plain_.subtalker.temperature.value_or(0) == 0;
}

std::string BookVoice::language() const {
  if (files_.family != Family::piper) return plain_.language.value_or("");
  const auto config = nlohmann::json::parse(read_file(files_.path.string() + ".json"), nullptr, false);
  const nlohmann::json::json_pointer voice("/espeak/voice");
  return config.contains(voice) && config.at(voice).is_string() ? config.at(voice).get<std::string>() : "";
}

Reader BookVoice::reader(const std::string& speaker) const { return {speaker, plain_, files_}; }

void BookVoice::fetch(const std::stop_token& stop) {
  if (!fingerprint_.empty()) return;
  files_ = runtime_.models().speech(model_.name, stop);
  fingerprint_ = voiced_.run([&](const SpeechRequest&) { return fingerprint(plain_, files_); });
}

std::string BookVoice::key_of(const std::string& spoken, int round) const {
  return sha256(fmt::format("{} {} {} {}", fingerprint_, plain_.seed, round, spoken)).substr(0, kKeyDigits);
}

std::unique_ptr<SpeechSeat> BookVoice::seat(const Run& run) const {
  return std::make_unique<SpeechSeat>(runtime_, plain_, model_, files_, runtime_.route(plain_, model_), run);
}

SpeakOrder BookVoice::order_for(const std::string& spoken, int round, int take,
                                const std::filesystem::path& scratch) const {
  SpeechRequest request = plain_;
  request.text = spoken;
  request.normalize = false;
  // Not from the key, which depends on where the model's files are: a seed repeats on any machine.
  request.seed = std::stoull(short_hash(fmt::format("{} {} {} {}", plain_.seed, round, take, spoken)), nullptr, 16);
  if (files_.family != Family::piper) request.max_tokens = most_tokens(spoken);
  if (request.ref_audio && !request.conditioning_cache) request.conditioning_cache = scratch / fingerprint_;
  request.format = AudioFormat::flac;
  request.sample_rate.reset();
  request.speed = 1;
  return {.request = std::move(request), .model = files_, .output_name = "a piece of the speech"};
}

SpeechResult BookVoice::say(const SpeechSeat& seat, SpeakOrder order, int output, const SpeechEvents& events,
                            const Run& run) const {
  const WorkerPool::Loan& worker = seat.worker();
  order.request.device = seat.route().device;
  SpeechEvents relayed = events;
  relayed.started = [&](const SpeechStart&) { worker.mark_warm(); };
  const OrderControl control{
      .stop = run.stop, .memory = run.events.memory, .is_shared = [&] { return worker.is_shared(); }};
  return voiced_.run([&](const SpeechRequest&) { return worker->speak(order, output, relayed, control); });
}

}  // namespace kinevox
