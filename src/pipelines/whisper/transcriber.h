// A recording to its transcript, a window at a time, as transformers' sequential long-form decoding goes about it.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "models/whisper/greedy.h"
#include "models/whisper/segments.h"
#include "pipelines/whisper/model.h"
#include "pipelines/whisper/tape.h"
#include "pipelines/whisper/voicing.h"
#include "request/speech.h"

namespace kinevox::whisper {

struct Listening {
  std::optional<std::string> language;  // The model's code. Without one, the first window decides.
  std::vector<int> context;             // For every window.
  bool timestamps = false;              // A recording of several windows has them anyway.
  bool words = false;
  int window_frames = kWindowFrames;                  // Fewer, if the recording fits in them, trade accuracy for speed.
  int most_tokens = std::numeric_limits<int>::max();  // In a window.
};

// What a request asks of this model, or a refusal.
Listening listening_for(const TranscriptionRequest& request, const Model& model);

class Transcriber {
 public:
  // `model` must outlive this, and be loaded by the first step.
  Transcriber(const Model& model, const Recording& recording, Listening listening, SpeechEvents events = {});

  bool finished() const { return next_frame_ >= tape_.frames(); }

  // Hears one window. The first step also reads through the recording, for how loud it gets.
  void step(const Heartbeat& heartbeat);

  // So far, with its segments and without the figures of the run.
  Transcript transcript() const;

 private:
  float find_loudest(const Heartbeat& heartbeat) const;
  void add(const Segment& segment, std::span<const int> ticks, const Voicing& voicing, TranscriptSegment facts);
  void warn_of(const Decoded& decoded, const Glance& seen, double start) const;

  const Model& model_;
  Recording recording_;
  Listening listening_;
  SpeechEvents events_;
  Tape tape_;
  std::optional<float> loudest_;
  std::int64_t next_frame_ = 0;
  std::string text_;
  std::vector<TranscriptSegment> segments_;
};

}  // namespace kinevox::whisper
