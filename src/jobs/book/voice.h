// One of the voices that read a book.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "jobs/speech_seat.h"
#include "jobs/speech_service.h"
#include "jobs/voices/voiced_request.h"
#include "request/book.h"

namespace kinevox {

// A refusal, if lines that are said one by one would not sound like one speaker, or cannot honour an option. It takes
// no worker, and throws what SpeechService::choose() does.
std::optional<Error> obstacle_to_lines(const Models& models, const SpeechRequest& request);

// Its const methods are thread-safe.
class BookVoice {
 public:
  // Refuses all that SpeechService::outline() does. The request's text is a sample, by which a model may be chosen.
  BookVoice(Runtime& runtime, SpeechRequest request, const std::stop_token& stop);
  BookVoice(const BookVoice&) = delete;
  BookVoice& operator=(const BookVoice&) = delete;

  const SpeechOutline& outline() const { return outline_; }
  std::optional<std::string> saved_name() const { return voiced_.name(); }
  bool is_batched() const { return files_.family == SpeechModel::Family::qwen3_tts; }

  // Whether every seed gives the same take.
  bool is_greedy() const;

  // Empty if it is not known.
  std::string language() const;

  Reader reader(const std::string& speaker) const;

  // Downloads the model if need be. What follows needs this.
  void fetch(const std::stop_token& stop);

  // Names a line in the store. Where it stands in the book has no part in that.
  std::string key_of(const std::string& spoken, int round) const;

  // It serves every voice of the same model.
  std::unique_ptr<SpeechSeat> seat(const Run& run) const;

  // `scratch` is a folder that lasts as long as the job.
  SpeakOrder order_for(const std::string& spoken, int round, int take, const std::filesystem::path& scratch) const;
  SpeechResult say(const SpeechSeat& seat, SpeakOrder order, int output, const SpeechEvents& events,
                   const Run& run) const;

 private:
  Runtime& runtime_;
  SpeechRequest given_;
  SpeechOutline outline_;
  VoicedRequest voiced_;
  SpeechRequest plain_;  // With no text, and no saved voice.
  ListedModel model_;
  SpeechModel files_;
  std::string fingerprint_;
};

}  // namespace kinevox
