#include "tensor/kernels/cpu/sample.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "tensor/kernels/cpu/threads.h"

namespace kinevox::cpu {
namespace {

int draw(std::span<const float> logits, float temperature, float top_k, float top_p, float uniform) {
  if (std::ranges::any_of(logits, [](float x) { return std::isnan(x); })) return 0;  // They have no order.
  const auto largest = std::ranges::max_element(logits);
  int id = static_cast<int>(largest - logits.begin());
  if (temperature == 0) return id;
  const auto weigh = [&](float logit) -> double { return std::exp((logit - *largest) / temperature); };
  const auto weight_from = [&](float least) {
    double total = 0;
    for (const float logit : logits) total += logit >= least ? weigh(logit) : 0;
    return total;
  };

  float least = -INFINITY;
  std::vector<float> kept(logits.begin(), logits.end());
  if (top_k > 0 && top_k < static_cast<float>(kept.size())) {
    const auto last = kept.begin() + static_cast<int>(top_k) - 1;
    std::ranges::nth_element(kept, last, std::greater());
    least = *last;
    kept.erase(last + 1, kept.end());
  }
  if (top_p < 1) {
    std::ranges::sort(kept, std::greater());
    double wanted = top_p * weight_from(least);
    for (const float logit : kept) {
      least = logit;
      wanted -= weigh(logit);
      if (wanted <= 0) break;
    }
  }

  // The last kept token that starts at or before the draw.
  double rest = uniform * weight_from(least);
  for (int i = 0; i < std::ssize(logits) && rest >= 0; ++i) {
    const double weight = logits[i] >= least ? weigh(logits[i]) : 0;
    if (weight > 0) id = i;
    rest -= weight;
  }
  return id;
}

}  // namespace

void sample(const SampleArgs& a) {
  parallel_for(a.rows, a.rows > 1, [&](std::int64_t row) {
    const float* options = a.options + 3 * row;
    a.ids[row] = draw(std::span(a.logits + row * a.count, a.count), options[0], options[1], options[2], a.uniform[row]);
  });
}

}  // namespace kinevox::cpu
