// The one way from a request to speech that is made line by line, for every front end:
//
//   const auto [request, note] = books.resolve(given);
//   request.lines == true ? books.make(request, ...) : speech.speak(request.speech, ...);
#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "jobs/book/events.h"
#include "jobs/speech_service.h"
#include "request/book_request.h"

namespace kinevox {

struct ResolvedBook {
  BookRequest request;  // Its seed is the one to use. With `lines` true, it has a `text_format` too.
  std::string note;     // Why a long text is made in one pass. May be empty.
};

struct BookOutline {
  SpeechOutline speech;  // Of the first voice.
  bool narrated = true;  // That is the request's own voice.
  ResolvedBook resolved;
};

struct BookResult {
  SpeechResult speech;
  BookState state;
  std::optional<std::string> verify_model;
};

// Thread-safe.
class BookService {
 public:
  explicit BookService(Runtime& runtime) : runtime_(runtime) {}

  // Decides whether a request is made line by line, with no worker. Resolving it again changes nothing.
  ResolvedBook resolve(BookRequest request) const;

  // As SpeechService's, whichever way the request is made.
  BookOutline outline(const BookRequest& given, const std::stop_token& stop = {}) const;
  SpeechPreview preview(const BookRequest& given, const std::stop_token& stop = {}) const;

  // For a request that resolve() gave `lines`. A line that fails its check is no error: it is flagged in the result,
  // and its best take is in the audio.
  BookResult make(const BookRequest& request, const SpeechOutput& output, const BookEvents& events,
                  const Run& run) const;

 private:
  Runtime& runtime_;
};

}  // namespace kinevox
