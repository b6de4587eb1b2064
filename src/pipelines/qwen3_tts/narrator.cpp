#include "pipelines/qwen3_tts/narrator.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "models/qwen3_tts/frame_generator.h"
#include "pipelines/qwen3_tts/voice.h"
#include "pipelines/speech_output.h"
#include "text/utf8.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr int kAttempts = 3;
constexpr int kTalkerPositions = 32768;  // That the published models have.

// Speech takes a little under a frame for each unit of spoken length. The cap leaves room for the slowest reading.
constexpr double kUsualFramesPerLength = 0.85;
int frame_cap(std::size_t length) { return static_cast<int>(75 + 3 * length); }

// In frames, on top of the breath that each piece has at its ends.
int pause_after(Boundary end) {
  return end == Boundary::paragraph ? 6 : end == Boundary::sentence ? 2 : end == Boundary::clause ? 1 : 0;
}

bool is_greedy(const Sampling& s) { return s.temperature == 0 || s.top_k == 1 || s.top_p == 0; }

std::string opening_words(std::string_view text) {
  std::string_view rest = text;
  for (int i = 0; i < 40 && !rest.empty() && rest.front() != '\n'; ++i) take_utf8(rest);
  return fmt::format("\"{}{}\"", text.substr(0, text.size() - rest.size()), rest.empty() ? "" : "...");
}

// Decodes one piece in chunks that start small, for an early first sound, and grow, for speed. Rounding depends on the
// chunks, so they are the same whenever the frames arrive.
class Playback {
 public:
  Playback(const CodecDecoder& codec, const Voice& voice, SpeechOutput& output)
      : codec_(codec), state_(voice.codec_state()), output_(output), keeps_samples_(!voice.is_fixed()) {}

  // `frames` is all of the piece so far.
  void play(std::span<const Frame> frames, bool complete) {
    while (played_ < frames.size() && (complete || played_ + chunk_ <= frames.size())) {
      const std::size_t count = std::min(chunk_, frames.size() - played_);
      const std::vector<float> samples = to_floats(codec_(frames.subspan(played_, count), state_));
      output_.write(samples);
      if (keeps_samples_) samples_.insert(samples_.end(), samples.begin(), samples.end());
      played_ += count;
      chunk_ = std::min<std::size_t>(2 * chunk_, 16);
    }
  }

  std::size_t played() const { return played_; }

  // Kept only while the voice may have to be learnt from them.
  const std::vector<float>& samples() const { return samples_; }

 private:
  const CodecDecoder& codec_;
  CodecDecoder::State state_;
  SpeechOutput& output_;
  bool keeps_samples_;
  std::vector<float> samples_;
  std::size_t played_ = 0;
  std::size_t chunk_ = 2;
};

class Narrator {
 public:
  Narrator(const Model& model, const Plan& plan, const SpeechSink& sink)
      : model_(model),
        plan_(plan),
        live_(sink.live),
        voice_(model, plan),
        output_(sink, kSampleRate),
        outcome_{.device = model.talker().device(), .quantize = model.quantization(), .voice = plan.preset},
        frames_left_(plan.max_frames.value_or(std::numeric_limits<int>::max())) {
    for (const Passage& piece : plan.pieces) total_length_ += spoken_length(piece.text);
  }

  SpeechOutcome run() {
    say_all(plan_.pieces, /*attempt=*/0, /*last=*/true);
    output_.report(1);
    outcome_.duration = output_.duration();
    return outcome_;
  }

 private:
  struct Take {
    std::vector<Frame> frames;
    bool stopped = false;  // By itself.
  };

  // `last` tells whether the text ends with these pieces.
  void say_all(const std::vector<Passage>& pieces, int attempt, bool last) {
    for (const Passage& piece : pieces) {
      if (outcome_.truncated) return;
      say(piece, attempt, last && &piece == &pieces.back());
    }
  }

  void say(const Passage& piece, int attempt, bool last) {
    const int limit = frame_limit(piece);
    const bool streaming = live_ && outcome_.pieces == 0;
    Playback playback(model_.codec(), voice_, output_);
    const Take take =
        generate(piece, limit, Random(plan_.seed).fork(outcome_.pieces).fork(attempt), streaming, playback);
    if (!take.stopped && limit < frames_left_) {
      if (streaming)
        throw runaway(piece, "Streamed sound cannot be taken back: write to a file (-o FILE), which allows a retry.");
      retry(piece, attempt + 1, last);
      return;
    }

    playback.play(take.frames, /*complete=*/true);
    ++outcome_.pieces;
    said_length_ += spoken_length(piece.text);
    frames_left_ -= std::ssize(take.frames);
    if (take.stopped && last) return;

    const int pause = std::min(pause_after(piece.end), frames_left_);
    output_.write_silence(pause * model_.frame_samples());
    frames_left_ -= pause;
    outcome_.truncated = frames_left_ == 0;
    if (!outcome_.truncated && !voice_.is_fixed()) voice_.adopt(piece.text, take.frames, playback.samples());
  }

  // Whoever limits the tokens of a single piece has chosen its limit, as far as the model can follow.
  int frame_limit(const Passage& piece) const {
    if (plan_.max_frames && plan_.pieces.size() == 1 && frames_left_ < kTalkerPositions) return frames_left_;
    return std::min(frame_cap(spoken_length(piece.text)), frames_left_);
  }

  Take generate(const Passage& piece, int limit, Random random, bool streaming, Playback& playback) {
    GenerationConfig config = plan_.generation;
    config.max_tokens = limit + 1;  // The last one only tells whether the speech would have gone on.
    FrameGenerator generator(model_.talker(), voice_.prompt(piece.text), config, random);
    const auto length = static_cast<double>(spoken_length(piece.text));
    Take take;
    while (std::optional<Frame> frame = generator.next()) {
      if (std::ssize(take.frames) == limit) return take;
      take.frames.push_back(std::move(*frame));
      if (streaming) playback.play(take.frames, /*complete=*/false);
      const double said = said_length_ + std::min(take.frames.size() / kUsualFramesPerLength, 0.95 * length);
      const double held = static_cast<double>(take.frames.size() - playback.played()) * model_.frame_samples();
      output_.report(said / total_length_, held / kSampleRate);
    }
    take.stopped = true;
    return take;
  }

  void retry(const Passage& piece, int attempt, bool last) {
    ++outcome_.retries;
    // With nothing left to chance, the same text would only run away in the same way.
    const bool greedy = is_greedy(plan_.generation.talker) && is_greedy(plan_.generation.predictor);
    const std::vector<Passage> pieces = greedy ? split_piece(piece) : std::vector{piece};
    if (attempt == kAttempts || pieces.empty()) {
      throw runaway(piece,
                    greedy ? "Use a temperature above 0, or reword the text."
                           : fmt::format("It was tried {} times: use another seed, or reword the text.", kAttempts));
    }
    say_all(pieces, attempt, last);
  }

  static Error runaway(const Passage& piece, std::string remedy) {
    return Error({.code = ErrorCode::generation_failed,
                  .cause = fmt::format("The model did not stop speaking at the end of {}.", opening_words(piece.text)),
                  .remedy = std::move(remedy)});
  }

  const Model& model_;
  const Plan& plan_;
  bool live_;
  Voice voice_;
  SpeechOutput output_;
  SpeechOutcome outcome_;
  int frames_left_;
  std::size_t total_length_ = 0;
  std::size_t said_length_ = 0;
};

}  // namespace

SpeechOutcome narrate(const Model& model, const Plan& plan, const SpeechSink& sink) {
  return Narrator(model, plan, sink).run();
}

}  // namespace kinevox::qwen3_tts
