#include "models/vits/synthesizer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace kinevox::vits {
namespace {

// Speech takes two or three frames an id, and a frame is 12 to 16 ms.
constexpr double kMaxFramesPerId = 40;
constexpr double kSpareFrames = 1000;

Tensor load_speakers(const Weights& w) {
  if (!w.has("weight")) return {};
  return w.tensor("weight", {axis_size(w, "weight", 0), axis_size(w, "weight", 1)});
}

Error not_speech(std::string cause) {
  return Error({.code = ErrorCode::generation_failed,
                .cause = std::move(cause),
                .remedy = "Lower the temperature if you raised it; otherwise the voice's files are damaged, so get "
                          "them again."});
}

std::vector<int> whole_frames(const std::vector<float>& log_durations, float length_scale) {
  const double limit = kSpareFrames + kMaxFramesPerId * log_durations.size();
  std::vector<int> frames;
  double total = 0;
  for (const float log_duration : log_durations) {
    const float count = std::ceil(std::exp(log_duration) * length_scale);
    total += count;
    const bool possible = count >= 1 && total <= limit;  // NaN fails too.
    if (!possible) throw not_speech("The voice gave its sounds lengths that no speech has.");
    frames.push_back(static_cast<int>(count));
  }
  return frames;
}

// For each frame, the place of the id that it belongs to.
std::vector<int> alignment(const std::vector<int>& frames) {
  std::vector<int> places;
  for (int place = 0; place < std::ssize(frames); ++place) places.insert(places.end(), frames[place], place);
  return places;
}

}  // namespace

Synthesizer::Synthesizer(const Weights& w)
    : weights_(w),
      speakers_(load_speakers(w / "emb_g")),
      encoder_(w / "enc_p"),
      durations_(w / "dp", encoder_.width(), speaker_width()),
      flow_(w / "flow", encoder_.latent(), speaker_width()),
      decoder_(w / "dec", encoder_.latent(), speaker_width()) {}

void Synthesizer::check(std::span<const int> ids, int speaker) const {
  for (const int id : ids) {
    if (id >= 0 && id < symbols()) continue;
    throw weights_.unfit("enc_p.emb.weight",
                         fmt::format("for {} phonemes, but the voice's JSON file gives one the id {}", symbols(), id));
  }
  if (speaker < 0 || speaker >= speakers()) {
    throw Error({.code = ErrorCode::invalid_request,
                 .field = "speaker",
                 .cause = fmt::format("This voice has no speaker {}.", speaker),
                 .remedy = fmt::format("Use a number from 0 to {}.", speakers() - 1)});
  }
}

std::vector<float> Synthesizer::operator()(std::span<const int> ids, int speaker, const Scales& scales,
                                           Random& random) const {
  return speak(ids, speaker, scales, [&](std::size_t count) { return random.normal(count); }).samples;
}

Utterance Synthesizer::speak(std::span<const int> ids, int speaker, const Scales& scales, const Noise& noise) const {
  check(ids, speaker);
  if (ids.empty()) return {};
  const Device device = weights_.device();
  const auto draw = [&](std::size_t count, float scale) {
    std::vector<float> values = noise(count);
    for (float& value : values) value *= scale;
    return values;
  };

  const Tensor who = speakers_ ? slice(speakers_, 0, speaker, speaker + 1) : Tensor();
  const TextEncoder::Output text = encoder_(from_ints(ids, device));
  std::vector<int> frames =
      whole_frames(durations_(text.hidden, who, draw(2 * ids.size(), scales.duration_noise)), scales.length);

  const Tensor places = from_ints(alignment(frames), device);
  const Shape shape = {places.size(0), encoder_.latent()};
  const Tensor epsilon = from_floats(draw(shape[0] * shape[1], scales.noise), shape, device);
  const Tensor prior = take_rows(text.mean, places) + epsilon * take_rows(exp(text.log_deviation), places);

  std::vector<float> samples = decoder_(flow_(prior, who), who);
  if (std::ranges::any_of(samples, [](float sample) { return std::isnan(sample); })) {
    throw not_speech("The voice made samples that are not numbers.");
  }
  return {.frames = std::move(frames), .samples = std::move(samples)};
}

}  // namespace kinevox::vits
