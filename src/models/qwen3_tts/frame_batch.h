// The sampling step. A whole frame of every utterance, both stages and their draws, is one replayed step that reads
// each weight once.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "models/qwen3_tts/utterance.h"
#include "nn/sequence_step.h"

namespace kinevox::qwen3_tts {

// The talker's cache after these positions, with no room for more.
KvCache read_prefill(const Talker& talker, const Tensor& prefill);

class FrameBatch {
 public:
  static constexpr int kPrefillChunk = 256;  // Positions at a time, which bounds the activations of a long prompt.

  // For up to `most` utterances at once, which is at most kMostStreams. `talker` must outlive this.
  FrameBatch(const Talker& talker, int most) : FrameBatch(talker, most, Replay::records_on(talker.device())) {}

  // If it `pads`, steps come in a few sizes only, so that each is recorded once.
  FrameBatch(const Talker& talker, int most, bool pads);

  FrameBatch(const FrameBatch&) = delete;
  FrameBatch& operator=(const FrameBatch&) = delete;

  // Records the steps of every size now, where steps are recorded. Otherwise each is at its first use.
  void record();

  // Reads the next chunk of an unread prompt, and gives the number of rows that this took.
  int read(Utterance& utterance);

  // Draws a token for each. Their prompts have been read, and none has ended. One that fails ends alone.
  void draw(std::span<Utterance* const> utterances);

 private:
  void draw(const std::vector<Utterance*>& utterances, int rows);
  std::vector<Tensor> frame(const std::vector<Tensor>& inputs, const Sequences& sequences);

  const Talker& talker_;
  int most_;
  bool pads_;
  KvCache predictor_cache_;
  Tensor bans_;  // [2, vocabulary]: minus infinity for the ids that may not be drawn, before the stop may be and after.
  std::map<int, SequenceStep> prefills_, frames_;  // By their rows.
};

}  // namespace kinevox::qwen3_tts
