// The subtitles of a talking clip. They are timed before the clip is made, so that a failure costs no render.
#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "jobs/speech_service.h"
#include "request/book_request.h"
#include "request/talk.h"

namespace kinevox {

class TalkSubtitles {
 public:
  // The request asks for them, and outlives this.
  TalkSubtitles(Runtime& runtime, const TalkRequest& request) : runtime_(runtime), request_(request) {}

  // Refuses what can be refused with no download.
  void check(const std::stop_token& stop) const;

  // For a text: says it line by line, as WAV, so that each sentence has its time and the author's words.
  SpeechResult speak(const SpeechOutput& output, const SpeechEvents& events, const Run& run);

  // For speech that is given: the words are Whisper's.
  void listen(const SpeechEvents& events, const Run& run);

  // After either. `output` gets `clip` with the track.
  void add_to(const std::filesystem::path& clip, int output, const std::string& output_name, const Run& run) const;

 private:
  bool needs_whisper() const { return !request_.speech || request_.subtitles == CaptionUnit::word; }
  void find_listener(bool fetch) const;
  BookRequest book_request() const;

  Runtime& runtime_;
  const TalkRequest& request_;
  std::vector<Cue> cues_;
  std::string language_;
};

}  // namespace kinevox
