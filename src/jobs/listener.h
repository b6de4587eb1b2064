// The one way to Whisper, for every front end and for the check of made speech.
#pragma once

#include <optional>
#include <string>

#include "jobs/run.h"
#include "jobs/runtime.h"
#include "jobs/speech_seat.h"
#include "request/transcription.h"

namespace kinevox {

// The model that a choice comes to: the one that it names, or else one on disk, or else the default. Takes no request
// and no worker. Its folder is empty if a Listener would download it; a server refuses such a model instead.
WhisperModel find_whisper(const Models& models, const ListenerChoice& choice);

// Whisper's place on a device, for as long as this lives: a share of the lease and a worker of its own, beside any
// that speaks. A command's worker ends with this, and a server's stays warm. Its calls are thread-safe.
class Listener {
 public:
  // Downloads the model if need be, and waits for the lease. It never queues behind this process's own speech, so it
  // may be made while a SpeechSeat is held. `run` must outlive it.
  Listener(Runtime& runtime, const ListenerChoice& choice, const Run& run);

  const WhisperModel& model() const { return model_; }
  const Route& route() const { return seat_->route(); }

  // Loads the model now, and not with the first call.
  void load() const;

  // Of `events`, progress and warnings are used. The request's own choice of a listener is not.
  Transcript transcribe(const TranscriptionRequest& request, const SpeechEvents& events = {}) const;

  Verdict verify(const SpokenPiece& piece) const;

 private:
  OrderControl control() const;

  const Run& run_;
  WhisperModel model_;
  ListedModel listed_;
  SpeechRequest placement_;
  std::optional<SpeechSeat> seat_;
};

// With a listener of its own. What takes no model to refuse is refused before any download.
Transcript transcribe(Runtime& runtime, const TranscriptionRequest& request, const SpeechEvents& events,
                      const Run& run);

}  // namespace kinevox
