// Continuous batching: prompts in, samples out, for streams that join and leave between steps. Nothing here knows of
// threads or the time of day, and one thread does it all.
//
// A stream's draws and the chunks in which it is decoded are its own, whatever else is in the batch.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "models/qwen3_tts/codec_decoder.h"
#include "models/qwen3_tts/frame_batch.h"

namespace kinevox::qwen3_tts {

class Stream {
 public:
  explicit Stream(Utterance utterance) : utterance_(std::move(utterance)) {}

  const Utterance& utterance() const { return utterance_; }

  // From now on its frames, from the first, are decoded from `state`. If it has none yet, it goes before other work
  // until its first sound.
  void listen(CodecDecoder::State state) { codec_ = std::move(state); }

  // The samples that have been made since the last call.
  std::vector<float> take_samples() { return std::exchange(samples_, {}); }

  // How many frames have been decoded.
  int played() const { return played_; }

  // It has ended, and all of its frames have been decoded.
  bool finished() const { return utterance_.ended() && played_ == std::ssize(utterance_.frames()); }

 private:
  friend class Batch;

  bool awaits_first_frame() const;
  int due(bool paced) const;

  Utterance utterance_;
  bool seated_ = false;
  int overtaken_ = 0;  // By so many listeners, while it was the first in line for a seat.
  std::optional<CodecDecoder::State> codec_;
  std::vector<float> samples_;
  int played_ = 0;
  int allowed_ = 0;             // Frames that may be decoded while others wait for theirs to be drawn.
  std::int64_t played_at_ = 0;  // The step of its last chunk.
};

class Batch {
 public:
  // Draws for up to `seats` streams at once, which is at most kMostStreams. Further ones wait for a seat, and the
  // first of them lets up to `seats` listeners pass. The models must outlive this.
  Batch(const Talker& talker, const CodecDecoder& codec, int seats);

  // Records the steps of every size now, where steps are recorded, so that no stream waits for that.
  void record();

  // The stream leaves when the caller lets go of it.
  std::shared_ptr<Stream> join(Utterance utterance);

  // A short stretch of the most pressing work: prompts and a frame for all, or a few chunks of sound. False if there
  // was none.
  bool step();

  int seats() const { return seats_; }
  int drawing() const;  // The streams that have not ended, seated or not.
  std::int64_t steps() const { return steps_; }

 private:
  using Streams = std::vector<std::shared_ptr<Stream>>;

  void seat(const Streams& streams) const;
  bool draw(const Streams& streams, bool for_newcomer);
  void play(Stream& stream, int frames);

  FrameBatch frames_;
  const CodecDecoder& codec_;
  int seats_;
  std::vector<std::weak_ptr<Stream>> streams_;  // In the order of joining.
  std::int64_t steps_ = 0;
  bool hurried_ = false;  // The last step put a newcomer before chunks that were due.
};

}  // namespace kinevox::qwen3_tts
