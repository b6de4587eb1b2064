#include "models/vibevoice/denoiser.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <numbers>

#include "tensor/ops.h"

namespace kinevox::vibevoice {
namespace {

// Evenly spaced from the highest level down, without 0. Halves round to even, as in NumPy.
std::vector<int> spaced_timesteps(int levels, int steps) {
  std::vector<int> timesteps;
  for (int i = steps; i > 0; --i) timesteps.push_back(static_cast<int>(std::lrint(i * ((levels - 1.0) / steps))));
  return timesteps;
}

// sigma / alpha at each level of the cosine schedule.
std::vector<double> noise_ratios(int levels) {
  const auto cosine = [&](double level) {
    return std::pow(std::cos((level / levels + 0.008) / 1.008 * std::numbers::pi / 2), 2);
  };
  std::vector<double> ratios;
  double signal = 1;
  for (int level = 0; level < levels; ++level) {
    signal *= 1 - static_cast<float>(std::min(1 - cosine(level + 1) / cosine(level), 0.999));
    ratios.push_back(std::sqrt((1 - signal) / signal));
  }
  return ratios;
}

double alpha_at(double ratio) { return 1 / std::hypot(ratio, 1.0); }
double sigma_at(double ratio) { return ratio * alpha_at(ratio); }

}  // namespace

Denoiser::Denoiser(const DiffusionHead& head, const Denoising& options) : head_(head), options_(options) {
  assert(options.steps >= 1 && options.steps < head.noise_levels());
  const std::vector<int> timesteps = spaced_timesteps(head.noise_levels(), options.steps);
  const std::vector<double> ratios = noise_ratios(head.noise_levels());
  times_ = head.embed_times(timesteps);
  for (int i = 0; i < options.steps; ++i) {
    const bool last = i + 1 == options.steps;
    const double now = ratios[timesteps[i]];
    const double next = last ? 0 : ratios[timesteps[i + 1]];
    const double fade = next / now;  // The paper's exp(−h).
    const double left = options.stochastic ? fade * fade : fade;
    // The first and the last step are of the first order.
    const double extrapolation = i == 0 || last ? 0 : 0.5 * std::log(fade) / std::log(now / ratios[timesteps[i - 1]]);
    steps_.push_back({.alpha = static_cast<float>(alpha_at(now)),
                      .sigma = static_cast<float>(sigma_at(now)),
                      .extrapolation = static_cast<float>(extrapolation),
                      .kept = static_cast<float>(alpha_at(next) / alpha_at(now) * left),
                      .clean = static_cast<float>(alpha_at(next) * (1 - left)),
                      .fresh = static_cast<float>(options.stochastic ? sigma_at(next) * std::sqrt(1 - left) : 0)});
  }
}

Tensor Denoiser::operator()(const Tensor& conditions, const Tensor& noise) const {
  const DiffusionHead::Modulations modulations = head_.modulations(conditions, times_);
  Tensor x = row(noise, 0);
  Tensor earlier;
  for (int i = 0; i < options_.steps; ++i) {
    const Step& step = steps_[i];
    const Tensor both = head_(x, modulations, i);
    const Tensor velocity = row(both, 1) + (row(both, 0) - row(both, 1)) * options_.guidance;
    const Tensor clean = x * step.alpha - velocity * step.sigma;
    x = x * step.kept + (step.extrapolation == 0 ? clean : clean + (clean - earlier) * step.extrapolation) * step.clean;
    if (step.fresh != 0) x = x + row(noise, i + 1) * step.fresh;
    earlier = clean;
  }
  return x;
}

}  // namespace kinevox::vibevoice
