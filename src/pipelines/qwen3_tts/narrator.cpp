#include "pipelines/qwen3_tts/narrator.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/qwen3_tts/frame_generator.h"
#include "pipelines/refusals.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr int kAttempts = 3;
constexpr int kTalkerPositions = 32768;  // That the published models have.

// Speech takes a little under a frame for each unit of spoken length. The cap leaves room for the slowest reading.
constexpr double kUsualFramesPerLength = 0.85;
int frame_cap(std::size_t length) { return static_cast<int>(75 + 3 * length); }

bool is_greedy(const Sampling& s) { return s.temperature == 0 || s.top_k == 1 || s.top_p == 0; }

// Decodes one piece in chunks that start small, for an early first sound, and grow, for speed. Rounding depends on the
// chunks, so they are the same whenever the frames arrive.
class Playback {
 public:
  Playback(const CodecDecoder& codec, const Voice& voice, SpeechOutput& output)
      : codec_(codec), state_(voice.codec_state()), output_(output), keeps_samples_(!voice.is_settled()) {}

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
  std::vector<float> take_samples() { return std::move(samples_); }

 private:
  const CodecDecoder& codec_;
  CodecDecoder::State state_;
  SpeechOutput& output_;
  bool keeps_samples_;
  std::vector<float> samples_;
  std::size_t played_ = 0;
  std::size_t chunk_ = 2;
};

class Storyteller final : public Narrator {
 public:
  Storyteller(const std::optional<Model>& model, VoiceShelf& shelf, Plan plan)
      : model_(model), shelf_(shelf), plan_(std::move(plan)) {}

  Traits traits() const override {
    return {.language = plan_.language_name, .voice = plan_.preset, .max_samples = plan_.max_samples};
  }

  Said say(const Piece& piece, SpeechOutput& output) override {
    if (!voice_) voice_ = shelf_.take(model(), plan_);
    Turn turn{.piece = piece, .output = output};
    say_part({piece.text}, /*attempt=*/0, turn);
    return turn.said;
  }

 private:
  // A piece is said whole, or in parts if that fails.
  struct Turn {
    const Piece& piece;
    SpeechOutput& output;
    Said said{.pieces = 0};
    std::size_t said_length = 0;
  };

  struct Take {
    std::string text;
    std::vector<Frame> frames;
    std::vector<float> samples;
    bool stopped = false;  // By itself.
  };

  const Model& model() const { return model_.value(); }

  void say_part(const Passage& part, int attempt, Turn& turn) {
    Voice& voice = *voice_;
    // Only now, since most requests have no second piece.
    if (const auto last = std::exchange(unadopted_, std::nullopt)) voice.adopt(last->text, last->frames, last->samples);

    const std::int64_t room = turn.output.room() / model().frame_samples();
    // Whoever limits the tokens of a single piece has chosen its limit, as far as the model can follow.
    const std::int64_t cap = turn.piece.alone && room < kTalkerPositions ? room : frame_cap(spoken_length(part.text));
    Playback playback(model().codec(), voice, turn.output);
    Take take = generate(part.text, static_cast<int>(std::min(cap, room)), attempt, playback, turn);
    if (!take.stopped && cap < room) {
      if (turn.piece.urgent)
        throw runaway(part, "Streamed sound cannot be taken back: write to a file (-o FILE), which allows a retry.");
      retry(part, attempt + 1, turn);
      return;
    }

    playback.play(take.frames, /*complete=*/true);
    ++parts_;
    ++turn.said.pieces;
    turn.said_length += spoken_length(part.text);
    turn.said.truncated = !take.stopped;
    take.samples = playback.take_samples();
    if (!voice.is_settled()) unadopted_ = std::move(take);
  }

  Take generate(const std::string& text, int limit, int attempt, Playback& playback, const Turn& turn) {
    GenerationConfig config = plan_.generation;
    config.max_tokens = limit + 1;  // The last one only tells whether the speech would have gone on.
    FrameGenerator generator(model().talker(), voice_->prompt(text), config,
                             Random(plan_.seed).fork(parts_).fork(attempt));
    const auto length = static_cast<double>(spoken_length(text));
    const auto whole = static_cast<double>(spoken_length(turn.piece.text));
    Take take{.text = text};
    while (std::optional<Frame> frame = generator.next()) {
      if (std::ssize(take.frames) == limit) return take;
      take.frames.push_back(std::move(*frame));
      if (turn.piece.urgent) playback.play(take.frames, /*complete=*/false);
      const double said = turn.said_length + std::min(take.frames.size() / kUsualFramesPerLength, 0.95 * length);
      const double held = static_cast<double>(take.frames.size() - playback.played()) * model().frame_samples();
      turn.output.report(said / whole, held / kSampleRate);
    }
    take.stopped = true;
    return take;
  }

  void retry(const Passage& failed, int attempt, Turn& turn) {
    ++turn.said.retries;
    // With nothing left to chance, the same text would only run away in the same way.
    const bool greedy = is_greedy(plan_.generation.talker) && is_greedy(plan_.generation.predictor);
    const std::vector<Passage> parts = greedy ? split_piece(failed) : std::vector{failed};
    if (attempt == kAttempts || parts.empty()) {
      throw runaway(failed,
                    greedy ? "Use a temperature above 0, or reword the text."
                           : fmt::format("It was tried {} times: use another seed, or reword the text.", kAttempts));
    }
    Boundary end = Boundary::letter;
    for (const Passage& part : parts) {
      turn.output.pause(std::exchange(end, part.end));
      turn.said.truncated = turn.output.room() == 0;
      if (turn.said.truncated) return;
      say_part(part, attempt, turn);
    }
  }

  static Error runaway(const Passage& piece, std::string remedy) {
    return Error({.code = ErrorCode::generation_failed,
                  .cause = fmt::format("The model did not stop speaking at the end of {}.", opening_words(piece.text)),
                  .remedy = std::move(remedy)});
  }

  const std::optional<Model>& model_;
  VoiceShelf& shelf_;
  Plan plan_;
  std::shared_ptr<Voice> voice_;
  std::optional<Take> unadopted_;
  int parts_ = 0;
};

}  // namespace

std::unique_ptr<Narrator> make_narrator(const std::optional<Model>& model, VoiceShelf& shelf, Plan plan) {
  return std::make_unique<Storyteller>(model, shelf, std::move(plan));
}

}  // namespace kinevox::qwen3_tts
