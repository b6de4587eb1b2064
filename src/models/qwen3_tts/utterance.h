// All that the talker knows of one stream: its prompt, cache, draws and frames. A FrameBatch advances it.
#pragma once

#include <exception>
#include <functional>
#include <vector>

#include "base/random.h"
#include "models/qwen3_tts/prompt.h"

namespace kinevox::qwen3_tts {

class Utterance {
 public:
  // Takes no memory for its cache until the prompt is read.
  Utterance(Prompt prompt, const GenerationConfig& config, Random random);

  // The positions of the prompt that are yet to be read, before the first token can be drawn.
  int unread() const;

  // After the stop, the last of `max_tokens` or a failure. Its cache has then been freed.
  bool ended() const { return ended_; }

  // With a limit of N tokens, the reference implementation keeps the frames of the first N − 1. The N-th then tells
  // whether the speech ended there by itself.
  bool stopped() const { return stopped_; }

  const std::vector<Frame>& frames() const { return frames_; }

  // Throws what ended it, if that was a failure: logits that are not finite, or no memory for its caches.
  void check() const;

  // Runs `allocate`, for something that only this stream needs. If memory runs out, the stream fails.
  bool finds_memory(const std::function<void()>& allocate);

 private:
  friend class FrameBatch;

  // False if it has ended for want of memory.
  bool make_room(const Talker& talker, int positions);

  // The row that the talker reads next, and the text that is added to the frame that it draws.
  Tensor input() const;
  Tensor text() const;

  // `next` [1, width] is the frame's embedding with that text.
  void accept(Frame frame, Tensor next, const ModelConfig& model);
  void end(std::exception_ptr failure = nullptr);

  Prompt prompt_;
  GenerationConfig config_;
  Random random_;
  KvCache cache_;
  int position_;  // How many the cache holds.
  Tensor next_;
  std::vector<Frame> frames_;
  bool ended_ = false;
  bool stopped_ = false;
  std::exception_ptr failure_;
};

}  // namespace kinevox::qwen3_tts
