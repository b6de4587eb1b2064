#include "jobs/book/checker.h"

#include <fmt/core.h>

#include "hub/hash.h"
#include "jobs/book/fingerprint.h"

namespace kinevox {
namespace {

// In a request for speech, `model` is the voice's.
Error in_check(const Error& error, const BookRequest& request) {
  Error::Details details = error.details();
  if (details.field == "model") details.field = request.verify_model ? "verify_model" : "verify";
  return Error(details);
}

}  // namespace

WhisperModel find_checking_model(const Models& models, const BookRequest& request) {
  try {
    return find_whisper(models, {.model = request.verify_model});
  } catch (const Error& error) {
    throw in_check(error, request);
  }
}

BookChecker::BookChecker(Runtime& runtime, const BookRequest& request, const BookEvents& events, const Run& run)
    : runtime_(runtime), run_(run), choice_{.device = request.speech.device, .engine = request.speech.engine} {
  if (request.verify == false) return;
  try {
    WhisperModel model = find_checking_model(runtime.models(), request);
    if (model.folder.empty()) {
      if (!insists_on_check(request) && !is_long(request)) return;
      run.events.notice(fmt::format("Checking the speech takes {}. --no-verify does without.", model.name));
      model = runtime.models().whisper(model.name);
    }
    fingerprint_ = fingerprint(model.folder);
    choice_.model = model.name;
  } catch (const Error& error) {
    if (insists_on_check(request) || error.code() == ErrorCode::cancelled) throw in_check(error, request);
    if (is_long(request))
      events.warning(fmt::format("The speech is not checked, for want of Whisper. {}", error.what()));
  }
}

// A new build may judge better, and checking again costs little.
std::string BookChecker::digest_for(const BookLine& line, const std::string& language) const {
  return choice_.model ? sha256(fmt::format("{} {} {} {}", KINEVOX_VERSION, fingerprint_, language, line.text)) : "";
}

Verdict BookChecker::check(const std::filesystem::path& audio, const BookLine& line, const std::string& language) {
  {
    const std::scoped_lock lock(mutex_);
    if (!listener_) listener_.emplace(runtime_, choice_, run_);
  }
  return listener_->verify({.audio = audio,
                            .text = line.text,
                            .spoken = line.spoken,
                            .language = language.empty() ? std::nullopt : std::optional(language),
                            .time_words = true});
}

}  // namespace kinevox
