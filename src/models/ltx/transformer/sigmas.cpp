#include "models/ltx/transformer/sigmas.h"

#include <cassert>
#include <cmath>

namespace kinevox::ltx {
namespace {

constexpr int kRefiningSteps = 3;
constexpr double kShift = 2.05;  // The reference's for 4096 tokens, which its pipelines take at every size.
constexpr double kLastSigma = 0.1;

}  // namespace

std::vector<float> distilled_sigmas() {
  return {1.0F, 0.99375F, 0.9875F, 0.98125F, 0.975F, 0.909375F, 0.725F, 0.421875F, 0.0F};
}

std::vector<float> refining_sigmas() {
  const std::vector<float> all = distilled_sigmas();
  return {all.end() - (kRefiningSteps + 1), all.end()};
}

std::vector<float> guided_sigmas(int steps) {
  assert(steps >= 1);
  const auto signal = [&](int step) { return step / (step + std::exp(kShift) * (steps - step)); };  // 1 − sigma
  std::vector<float> sigmas = {1};
  for (int step = 1; step < steps; ++step) {
    sigmas.push_back(static_cast<float>(1 - signal(step) / signal(steps - 1) * (1 - kLastSigma)));
  }
  sigmas.push_back(0);
  return sigmas;
}

}  // namespace kinevox::ltx
