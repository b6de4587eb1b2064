// What makes every piece of a request sound like the same speaker.
#pragma once

#include <list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "models/qwen3_tts/prompt.h"
#include "pipelines/qwen3_tts/model.h"
#include "pipelines/qwen3_tts/plan.h"

namespace kinevox::qwen3_tts {

class Voice {
 public:
  // `model` must outlive this.
  Voice(const Model& model, const Plan& plan);

  // With neither a preset nor a recording, the model makes up a new speaker each time. Then each piece carries on from
  // those before it, until they are enough to know the speaker by.
  bool is_settled() const { return settled_; }

  // Adds a piece to those that later ones carry on from.
  void adopt(std::string_view text, std::span<const Frame> frames, std::span<const float> samples);

  Prompt prompt(std::string_view text) const;

  // The codec as it stands after the speech that a piece carries on from.
  CodecDecoder::State codec_state() const { return primed_.fork(); }

 private:
  const Model& model_;
  PromptSpec spec_;  // All but the text.
  CodecDecoder::State primed_;
  KvCache known_;  // The talker after the part of a clone's prompt that comes before the text.
  bool settled_;
  std::string adopted_text_;
  std::vector<float> adopted_samples_;
};

// The voices of the last few cached recordings, ready to speak. A settled voice never changes, so requests share it.
// Only for the thread that computes, and for one model.
class VoiceShelf {
 public:
  // A plan with no cached recording gets a voice of its own.
  std::shared_ptr<Voice> take(const Model& model, const Plan& plan);

 private:
  struct Entry {
    std::string key;
    std::optional<int> language;
    std::shared_ptr<Voice> voice;
  };

  std::list<Entry> entries_;  // The last used first.
};

}  // namespace kinevox::qwen3_tts
