#include "pipelines/vibevoice/narrator.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/random.h"
#include "pipelines/refusals.h"

namespace kinevox::vibevoice {
namespace {

constexpr int kAttempts = 3;     // At a piece.
constexpr int kDraws = 3;        // Of a frame that would end the speech before the text has been read.
constexpr int kChunkFrames = 6;  // Decoded together, when nobody is listening.

// Speech takes about half a frame for each unit of spoken length. The cap leaves room for the slowest reading.
constexpr double kUsualFramesPerLength = 0.5;
int frame_cap(std::size_t length, int tokens) {
  return frames_before_all_is_read(tokens) + static_cast<int>(40 + 2 * kUsualFramesPerLength * length);
}

enum class Ending { stopped, stopped_early, limit };

// One attempt at a piece.
struct Take {
  Ending ending;
  std::vector<Tensor> latents;
};

class Storyteller final : public Narrator {
 public:
  Storyteller(const std::unique_ptr<Model>& model, Plan plan) : model_(model), plan_(std::move(plan)) {}

  Traits traits() const override {
    return {.language = plan_.language, .voice = plan_.voice, .max_samples = plan_.max_samples};
  }

  std::optional<Said> say(const Piece& piece, SpeechOutput& output) override {
    const std::vector<int> tokens = model_->tokens(piece.text);
    const int most = room_for_frames(model_->config(), plan_.preset, static_cast<int>(tokens.size()));
    const int cap = frame_cap(spoken_length(piece.text), static_cast<int>(tokens.size()));
    if (cap > most) {
      throw refusal("text", fmt::format("The model has no room for all of {} at once.", opening_words(piece.text)),
                    "Remove its long runs of marks or symbols.");
    }
    const bool live = output.sink().live;
    const Random random = Random(plan_.seed).fork(pieces_++);
    for (int attempt = 0;; ++attempt) {
      const std::int64_t room = output.room() / model_->config().acoustic.frame_samples;
      // Whoever limits the tokens of a single piece has chosen its limit, as far as the model can follow.
      const std::int64_t limit = piece.alone && room <= most ? room : std::min<std::int64_t>(cap, room);
      const Take take = generate(piece, tokens, limit, random.fork(attempt), output);
      const bool truncated = take.ending == Ending::limit && limit == room;
      if (take.ending == Ending::stopped || truncated) {
        if (!live) play(take.latents, output);
        return Said{.retries = attempt, .truncated = truncated};
      }

      // A listener can bear a false start, but has by now heard a runaway go on for many seconds.
      if (live && take.ending == Ending::limit) {
        throw failure(piece, take, "Streamed sound cannot be taken back: write to a file, which allows a retry.");
      }
      if (attempt + 1 == kAttempts) {
        throw failure(piece, take,
                      fmt::format("It was tried {} times: use another seed, or reword the text.", kAttempts));
      }
      if (live && !take.latents.empty()) {
        output.sink().events.warning(
            fmt::format("The model broke off in {}, so that is said again from its start.", opening_words(piece.text)));
        output.pause(Boundary::paragraph);
      }
    }
  }

 private:
  // A listener gets each frame as soon as it is kept.
  Take generate(const Piece& piece, const std::vector<int>& tokens, std::int64_t limit, Random random,
                SpeechOutput& output) const {
    model_->frames().begin(plan_.preset, tokens, plan_.denoising);
    model_->sound().begin();
    const bool live = output.sink().live;
    const int unread_until = frames_before_all_is_read(static_cast<int>(tokens.size()));
    const double usual_frames = kUsualFramesPerLength * static_cast<double>(spoken_length(piece.text));
    const double frame_seconds = static_cast<double>(model_->config().acoustic.frame_samples) / kSampleRate;
    std::vector<Tensor> latents;
    while (std::ssize(latents) < limit) {
      const bool unread = std::ssize(latents) < unread_until;
      Frame frame = draw(random);
      for (int draws = 1; frame.stops && unread; ++draws) {
        if (draws == kDraws) return {Ending::stopped_early, std::move(latents)};
        frame = draw(random);
      }
      model_->frames().keep();
      latents.push_back(frame.latent);
      if (live) play({&frame.latent, 1}, output);
      output.report(std::min(latents.size() / usual_frames, 0.95), live ? 0 : latents.size() * frame_seconds);
      if (frame.stops) return {Ending::stopped, std::move(latents)};
    }
    return {Ending::limit, std::move(latents)};
  }

  Frame draw(Random& random) const {
    const Shape shape = {plan_.denoising.steps, model_->config().latent_width};
    return model_->frames().draw(from_floats(random.normal(shape[0] * shape[1]), shape, kHost));
  }

  void play(std::span<const Tensor> latents, SpeechOutput& output) const {
    while (!latents.empty()) {
      const auto chunk = latents.first(std::min<std::size_t>(kChunkFrames, latents.size()));
      std::vector<float> samples = model_->sound().decode({chunk.begin(), chunk.end()});
      for (float& sample : samples) sample = std::clamp(sample, -1.0F, 1.0F);  // A NaN stays one.
      output.write(samples);
      latents = latents.subspan(chunk.size());
    }
  }

  static Error failure(const Piece& piece, const Take& take, std::string remedy) {
    const char* fault =
        take.ending == Ending::limit ? "did not stop speaking at the end of" : "stopped before it had read";
    return Error({.code = ErrorCode::generation_failed,
                  .cause = fmt::format("The model {} {}.", fault, opening_words(piece.text)),
                  .remedy = std::move(remedy)});
  }

  const std::unique_ptr<Model>& model_;
  Plan plan_;
  int pieces_ = 0;
};

}  // namespace

std::unique_ptr<Narrator> make_narrator(const std::unique_ptr<Model>& model, Plan plan) {
  return std::make_unique<Storyteller>(model, std::move(plan));
}

}  // namespace kinevox::vibevoice
