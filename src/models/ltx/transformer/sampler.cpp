#include "models/ltx/transformer/sampler.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/finite.h"
#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

Tensor draw(const NoiseSource& noise, const Track& track) {
  return to_device(noise(track.latent.shape()), track.latent.device());
}

// Along the straight line from the latent, which is at `sigma`, to the prediction at 0.
Tensor move_to(float target, const Tensor& latent, float sigma, const Tensor& predicted) {
  return latent * (target / sigma) + predicted * (1 - target / sigma);
}

// An ancestral step with noise `drawn`, and else Euler's.
void take_step(Track& track, const Tensor& predicted, float sigma, float next, const Tensor& drawn) {
  if (!drawn) {
    track.latent = move_to(next, track.latent, sigma, predicted);
    return;
  }
  // At `below` the signal has the weight 1 − below. Scaling makes that 1 − next, and fresh noise makes up the rest.
  const float below = next * (next / sigma);
  const float scale = (1 - next) / (1 - below);
  const float fresh = std::sqrt(std::max(0.0F, next * next - below * below * scale * scale));
  track.latent = hold_given(track, move_to(below, track.latent, sigma, predicted) * scale + drawn * fresh);
}

}  // namespace

NoiseSource noise_from(Random random) {
  return [random](const Shape& shape) mutable {
    const std::int64_t count = std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
    return from_floats(random.normal(count), shape, kHost);
  };
}

Both<Track> sample_stage(const Transformer& transformer, Both<Track> tracks, const Both<Tensor>& text,
                         const Schedule& schedule, const NoiseSource& noise, const StepProgress& progress) {
  const int steps = static_cast<int>(schedule.sigmas.size()) - 1;
  const int blocks = transformer.config().layers;
  const auto report = [&](double done) {
    if (progress) progress(done, steps);
  };
  report(0);
  add_noise(tracks.video, draw(noise, tracks.video), schedule.sigmas[0]);
  add_noise(tracks.audio, draw(noise, tracks.audio), schedule.sigmas[0]);
  const Both<StreamContext> context = transformer.prepare(tracks, text);
  const Guide guide(schedule.guidance, tracks, blocks);

  for (int step = 0; step < steps; ++step) {
    const float sigma = schedule.sigmas[step];
    const float next = schedule.sigmas[step + 1];
    const auto on_block = [&](int done) {
      if (done < blocks) report(step + static_cast<double>(done) / blocks);
    };
    const Both<float> sigmas = {tracks.video.frozen ? 0 : sigma, tracks.audio.frozen ? 0 : sigma};
    const std::vector<Both<Tensor>> velocities =
        transformer({tracks.video.latent, tracks.audio.latent}, sigmas, context, guide.variants(), on_block);
    Both<Tensor> drawn;  // Now, while the device is still busy with the velocities.
    if (schedule.rule == StepRule::ancestral && next > 0)
      drawn = {draw(noise, tracks.video), draw(noise, tracks.audio)};
    const Both<Tensor> predicted = guide.predict(tracks, sigma, velocities);
    take_step(tracks.video, predicted.video, sigma, next, drawn.video);
    take_step(tracks.audio, predicted.audio, sigma, next, drawn.audio);
    // The check waits for the device, so a whole step is reported when it is truly done.
    require_finite(tracks.video.latent, fmt::format("step {} of {}", step + 1, schedule.name));
    report(step + 1);
  }
  return tracks;
}

}  // namespace kinevox::ltx
