// Whisper, as a book uses it.
#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "jobs/book/events.h"
#include "jobs/listener.h"
#include "request/book_request.h"

namespace kinevox {

// Whether the request itself asks for a check, which is then not left out for want of a model.
inline bool insists_on_check(const BookRequest& request) { return request.verify == true || request.verify_model; }

// The model that would check, with no download. Its errors blame the request's own fields.
WhisperModel find_checking_model(const Models& models, const BookRequest& request);

// Thread-safe.
class BookChecker {
 public:
  // Downloads the model, where that is allowed. A check that is only the default gives way to a warning if that fails,
  // and for a short text is not worth a download. `run` must outlive this.
  BookChecker(Runtime& runtime, const BookRequest& request, const BookEvents& events, const Run& run);

  // Nothing if there is no check.
  std::optional<std::string> model() const { return choice_.model; }

  // For TakeRecipe::checker.
  std::string digest_for(const BookLine& line, const std::string& language) const;

  // The first call takes a worker, so a job whose checks are all stored takes none.
  Verdict check(const std::filesystem::path& audio, const BookLine& line, const std::string& language);

  // Gives the worker back. No check may be under way.
  void rest() { listener_.reset(); }

 private:
  Runtime& runtime_;
  const Run& run_;
  ListenerChoice choice_;
  std::string fingerprint_;
  std::mutex mutex_;
  std::optional<Listener> listener_;
};

}  // namespace kinevox
