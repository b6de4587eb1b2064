#include "models/qwen3_tts/batch.h"

#include <algorithm>
#include <climits>

namespace kinevox::qwen3_tts {
namespace {

// While a listener waits for frames to be drawn, a stream whose frames are all there is decoded at this many a step.
constexpr int kPace = 2;

}  // namespace

bool Stream::awaits_first_frame() const { return codec_ && !utterance_.ended() && utterance_.frames().empty(); }

// Chunks start small, for an early first sound, and grow, for speed. Rounding depends on them, so they are the same
// whenever the frames arrive.
int Stream::due(bool paced) const {
  const int left = static_cast<int>(utterance_.frames().size()) - played_;
  const int chunk = std::min({played_ + 1, CodecDecoder::kChunkFrames, utterance_.ended() ? left : INT_MAX});
  return codec_ && chunk <= left && (!paced || played_ + chunk <= allowed_) ? chunk : 0;
}

Batch::Batch(const Talker& talker, const CodecDecoder& codec, int seats)
    : frames_(talker, seats), codec_(codec), seats_(seats) {}

void Batch::record() {
  frames_.record();
  codec_.record();
}

std::shared_ptr<Stream> Batch::join(Utterance utterance) {
  auto stream = std::make_shared<Stream>(std::move(utterance));
  streams_.push_back(stream);
  return stream;
}

int Batch::drawing() const {
  return static_cast<int>(std::ranges::count_if(streams_, [](const std::weak_ptr<Stream>& entry) {
    const std::shared_ptr<Stream> stream = entry.lock();
    return stream && !stream->utterance_.ended();
  }));
}

// Due chunks come before the next frame, so listeners keep step with each other. A newcomer comes before both, but not
// twice running, so that a flood of them cannot starve the rest.
bool Batch::step() {
  ++steps_;
  std::erase_if(streams_, [](const std::weak_ptr<Stream>& entry) { return entry.expired(); });
  Streams streams(streams_.begin(), streams_.end());
  seat(streams);
  std::ranges::stable_partition(streams, [](const auto& s) { return s->codec_.has_value(); });

  const auto is_drawn = [](const auto& s) { return s->seated_ && !s->utterance_.ended(); };
  const bool paced = std::ranges::any_of(streams, [&](const auto& s) { return is_drawn(s) && s->codec_; });
  const bool newcomer =
      std::ranges::any_of(streams, [](const auto& s) { return s->seated_ && s->awaits_first_frame(); });
  const bool behind = std::ranges::any_of(streams, [&](const auto& s) { return s->due(paced) > 0; });
  hurried_ = behind && newcomer && !hurried_;
  if (!behind || hurried_) return draw(streams, newcomer);

  std::ranges::stable_sort(streams, {}, [](const auto& s) { return s->played_at_; });
  int decoded = 0;
  for (const std::shared_ptr<Stream>& stream : streams) {
    const int frames = stream->due(paced);
    if (frames == 0 || decoded + frames > CodecDecoder::kChunkFrames) continue;
    play(*stream, frames);
    decoded += frames;
  }
  return true;
}

// `streams` are in the order of joining.
void Batch::seat(const Streams& streams) const {
  auto free =
      seats_ - std::ranges::count_if(streams, [](const auto& s) { return s->seated_ && !s->utterance_.ended(); });
  for (; free > 0; --free) {
    const auto first = std::ranges::find_if(streams, [](const auto& s) { return !s->seated_; });
    if (first == streams.end()) return;
    const auto listener = std::find_if(first, streams.end(), [](const auto& s) { return !s->seated_ && s->codec_; });
    const bool yields = listener != streams.end() && listener != first && (*first)->overtaken_++ < seats_;
    (yields ? *listener : *first)->seated_ = true;
  }
}

// For a newcomer's sake, the prompts that nobody listens to yet are left for later.
bool Batch::draw(const Streams& streams, bool for_newcomer) {
  int rows_read = 0;
  std::vector<Utterance*> ready;
  for (const std::shared_ptr<Stream>& stream : streams) {
    Utterance& utterance = stream->utterance_;
    if (stream->codec_) stream->allowed_ = std::max(stream->allowed_, stream->played_) + kPace;
    if (!stream->seated_) continue;
    if (utterance.unread() > 0 && rows_read < FrameBatch::kPrefillChunk && (stream->codec_ || !for_newcomer)) {
      rows_read += frames_.read(utterance);
    }
    if (!utterance.ended() && utterance.unread() == 0) ready.push_back(&utterance);
  }
  frames_.draw(ready);
  for (const std::shared_ptr<Stream>& stream : streams) {
    if (stream->played_ == 0 && stream->due(/*paced=*/false) > 0) play(*stream, 1);
  }
  return rows_read > 0 || !ready.empty();
}

void Batch::play(Stream& stream, int frames) {
  CodecDecoder::State& state = stream.codec_.value();
  if (!stream.utterance_.finds_memory([&] { state.make_room(frames); })) {
    stream.codec_.reset();
    return;
  }
  const auto chunk = std::span(stream.utterance_.frames()).subspan(stream.played_, frames);
  const std::vector<float> samples = to_floats(codec_(chunk, state));
  stream.samples_.insert(stream.samples_.end(), samples.begin(), samples.end());
  stream.played_ += frames;
  stream.played_at_ = steps_;
}

}  // namespace kinevox::qwen3_tts
