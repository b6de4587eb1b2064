#include "pipelines/qwen3_tts/narrator.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "pipelines/refusals.h"

namespace kinevox::qwen3_tts {
namespace {

constexpr int kAttempts = 3;
constexpr int kTalkerPositions = 32768;  // That the published models have.
constexpr int kMostAhead = 31;           // Pieces after the current one.

// Speech takes a little under a frame for each unit of spoken length. The cap leaves room for the slowest reading.
constexpr double kUsualFramesPerLength = 0.85;
int frame_cap(std::size_t length) { return static_cast<int>(75 + 3 * length); }

bool is_greedy(const Sampling& s) { return s.temperature == 0 || s.top_k == 1 || s.top_p == 0; }

Error runaway(const Passage& piece, std::string remedy) {
  return Error({.code = ErrorCode::generation_failed,
                .cause = fmt::format("The model did not stop speaking at the end of {}.", opening_words(piece.text)),
                .remedy = std::move(remedy)});
}

class Storyteller final : public Narrator {
 public:
  Storyteller(std::optional<Stage>& stage, Plan plan) : stage_(stage), plan_(std::move(plan)) {}

  Traits traits() const override {
    return {.language = plan_.language_name, .voice = plan_.preset, .max_samples = plan_.max_samples};
  }

  // Whoever finds that the batch has not moved since its last turn moves it, for all. So a round of turns is one step.
  std::optional<Said> say(const Piece& piece, SpeechOutput& output) override {
    Batch& batch = stage().batch;
    if ((take_ || waits_to_clone()) && batch.steps() == seen_steps_) batch.step();
    if (!take_ && !waits_to_clone()) begin(piece, output);
    seen_steps_ = batch.steps();
    follow(piece, output);
    if (take_ || !voice_) return std::nullopt;
    stage().tidy();
    return said_;
  }

  // A piece has to wait for those before it if they decide its voice or its limit. Some seats are left for newcomers.
  bool foresee(const std::string& text) override {
    const Batch& batch = stage().batch;
    if (!voice_ || !voice_->is_settled() || plan_.max_samples || 4 * (batch.drawing() + 1) > 3 * batch.seats() ||
        std::ssize(ahead_) >= std::min(batch.seats(), kMostAhead)) {
      return false;
    }
    ahead_.push_back(join(text, frame_cap(spoken_length(text)), pieces_ + std::ssize(ahead_), /*attempt=*/0));
    return true;
  }

 private:
  // A piece is said whole, or in parts if that fails.
  struct Part {
    Passage passage;
    int attempt = 0;
    Boundary after = Boundary::letter;  // Which decides the pause before it.
  };

  // One attempt at a part.
  struct Take {
    Part part;
    std::shared_ptr<Stream> stream;
    bool capped = false;  // Its limit is that of its text, and not the request's.
    bool heard = false;
    std::size_t reported = 0;    // Frames.
    std::vector<float> samples;  // Kept only while the voice may have to be learnt from them.
  };

  Stage& stage() const { return stage_.value(); }

  std::shared_ptr<Stream> join(const std::string& text, std::int64_t limit, std::int64_t piece, int attempt) const {
    GenerationConfig config = plan_.generation;
    config.max_tokens = static_cast<int>(limit) + 1;  // The last one only tells whether the speech would have gone on.
    return stage().batch.join({voice_->prompt(text), config, Random(plan_.seed).fork(piece).fork(attempt)});
  }

  bool has_recording_to_encode() const { return !voice_ && !plan_.recording.empty(); }

  // Encoding holds up the batch, and a clone's cache is large. So a crowd of clones is prepared one at a time, each
  // when the one before it has been seated and has drawn a frame.
  bool waits_to_clone() const {
    const std::shared_ptr<const Stream> last = stage().last_clone.lock();
    return has_recording_to_encode() && last && !last->utterance().ended() && last->utterance().frames().empty();
  }

  void begin(const Piece& piece, SpeechOutput& output) {
    const bool encodes = has_recording_to_encode();
    if (!voice_) voice_ = stage().shelf.take(stage().model, plan_);
    ++pieces_;
    said_ = {.pieces = 0};
    said_length_ = 0;
    if (ahead_.empty()) {
      parts_ = {{.passage = {piece.text}}};
      next_part(piece, output);
      if (encodes && take_) stage().last_clone = take_->stream;
      return;
    }
    take_ = {.part = {.passage = {piece.text}}, .stream = std::move(ahead_.front()), .capped = true};
    ahead_.pop_front();
  }

  // Leaves no take if the piece is over.
  void next_part(const Piece& piece, SpeechOutput& output) {
    take_.reset();
    if (parts_.empty() || said_.truncated) return;
    Part part = std::move(parts_.front());
    parts_.pop_front();
    output.pause(part.after);
    said_.truncated = output.room() == 0;
    if (said_.truncated) return;

    // Only now, since most requests have no second piece.
    if (const auto last = std::exchange(unadopted_, std::nullopt)) {
      voice_->adopt(last->part.passage.text, last->stream->utterance().frames(), last->samples);
    }
    const std::int64_t room = output.room() / stage().model.frame_samples();
    // Whoever limits the tokens of a single piece has chosen its limit, as far as the model can follow.
    const std::int64_t cap =
        piece.alone && room < kTalkerPositions ? room : frame_cap(spoken_length(part.passage.text));
    std::shared_ptr<Stream> stream = join(part.passage.text, std::min(cap, room), pieces_ - 1, part.attempt);
    take_ = {.part = std::move(part), .stream = std::move(stream), .capped = cap < room};
  }

  // Acts on what the batch has made of the take.
  void follow(const Piece& piece, SpeechOutput& output) {
    if (!take_) return;
    Take& take = *take_;
    const Utterance& utterance = take.stream->utterance();
    utterance.check();
    if (utterance.ended() && !utterance.stopped() && take.capped) {
      retry(take.part, piece.urgent);
      next_part(piece, output);
      return;
    }
    if ((piece.urgent || utterance.ended()) && !std::exchange(take.heard, true))
      take.stream->listen(voice_->codec_state());

    const std::vector<float> samples = take.stream->take_samples();
    output.write(samples);
    if (!voice_->is_settled()) take.samples.insert(take.samples.end(), samples.begin(), samples.end());
    report(take, piece, output);
    if (!take.stream->finished()) return;

    ++said_.pieces;
    said_length_ += spoken_length(take.part.passage.text);
    said_.truncated = !utterance.stopped();
    if (!voice_->is_settled()) unadopted_ = std::move(take);
    next_part(piece, output);
  }

  void report(Take& take, const Piece& piece, SpeechOutput& output) const {
    const std::size_t frames = take.stream->utterance().frames().size();
    if (std::exchange(take.reported, frames) == frames) return;
    const auto length = static_cast<double>(spoken_length(take.part.passage.text));
    const double said = said_length_ + std::min(frames / kUsualFramesPerLength, 0.95 * length);
    const double held = static_cast<double>(frames - take.stream->played()) * stage().model.frame_samples();
    output.report(said / spoken_length(piece.text), held / kSampleRate);
  }

  // Puts what is to be said in the place of a part that ran away.
  void retry(const Part& failed, bool urgent) {
    if (urgent) {
      throw runaway(failed.passage,
                    "Streamed sound cannot be taken back: write to a file (-o FILE), which allows a retry.");
    }
    ++said_.retries;
    // With nothing left to chance, the same text would only run away in the same way.
    const bool greedy = is_greedy(plan_.generation.talker) && is_greedy(plan_.generation.predictor);
    const std::vector<Passage> passages = greedy ? split_piece(failed.passage) : std::vector{failed.passage};
    if (failed.attempt + 1 == kAttempts || passages.empty()) {
      throw runaway(failed.passage,
                    greedy ? "Use a temperature above 0, or reword the text."
                           : fmt::format("It was tried {} times: use another seed, or reword the text.", kAttempts));
    }
    for (std::size_t i = passages.size(); i-- > 0;) {
      parts_.push_front({passages[i], failed.attempt + 1, i > 0 ? passages[i - 1].end : Boundary::letter});
    }
  }

  std::optional<Stage>& stage_;
  Plan plan_;
  std::shared_ptr<Voice> voice_;
  std::optional<Take> unadopted_;
  std::deque<std::shared_ptr<Stream>> ahead_;
  std::int64_t seen_steps_ = 0;
  std::int64_t pieces_ = 0;  // The current one among them.

  // These are of the current piece.
  std::optional<Take> take_;
  std::deque<Part> parts_;
  Said said_;
  std::size_t said_length_ = 0;
};

}  // namespace

std::unique_ptr<Narrator> make_narrator(std::optional<Stage>& stage, Plan plan) {
  return std::make_unique<Storyteller>(stage, std::move(plan));
}

}  // namespace kinevox::qwen3_tts
