// Each operation beside its definition in scalar code. On a GPU the widths choose between a kernel and its twin.
#include "tensor/transformer.h"

#include <cmath>

#include "support/formula.h"
#include "tensor/ops.h"

namespace kinevox {
namespace {

constexpr int kTokens = 5;
constexpr int kHeads = 2;
constexpr float kEps = 0.25;  // Large enough to matter.
constexpr std::array kWidths = {12, 32, 96, 4096};

// Columns of a wider tensor, as from a stacked product.
Tensor tokens(int count, int width, std::uint64_t seed, const Setting& setting) {
  return slice(cast(random_tensor({count, 3 * width}, seed, setting.device) + 0.5F, setting.dtype), 1, width,
               2 * width);
}

double row_mean(const Values& x, int token, int width, const std::function<double(double)>& of) {
  double sum = 0;
  for (int i = 0; i < width; ++i) sum += of(x(token, i));
  return sum / width;
}

TEST(Modulate, NormalisesEachTokenAndAppliesItsLevel) {
  const std::vector levels = {2, 0, 1, 1, 2};
  for (const Setting& setting : settings()) {
    for (const int width : kWidths) {
      const Tensor input = tokens(kTokens, width, 1, setting);
      const Modulation modulation{.scale = tokens(3, width, 2, {setting.device, DType::f32}),
                                  .shift = tokens(3, width, 3, setting),
                                  .levels = from_ints(levels, setting.device)};
      const Values x(input);
      const Values scale(modulation.scale);
      const Values shift(modulation.shift);
      for (const Norm norm : {Norm::none, Norm::rms, Norm::layer}) {
        std::vector<double> means;
        std::vector<double> sizes;
        for (int t = 0; t < kTokens; ++t) {
          const double mean = norm == Norm::layer ? row_mean(x, t, width, std::identity()) : 0;
          const double power = row_mean(x, t, width, [&](double v) { return (v - mean) * (v - mean); });
          means.push_back(mean);
          sizes.push_back(norm == Norm::none ? 1 : std::sqrt(power + kEps));
        }
        EXPECT_TRUE(follows(modulate(input, modulation, norm, kEps), {kTokens, width}, setting, [&](const Shape& at) {
          const auto t = at[0];
          return (x(t, at[1]) - means[t]) / sizes[t] * (1 + scale(levels[t], at[1])) + shift(levels[t], at[1]);
        }));
      }
    }
  }
}

TEST(AddGated, TakesEachTokensLevelOrTheOnlyOne) {
  const std::vector levels = {1, 0, 0, 1, 1};
  for (const Setting& setting : settings()) {
    for (const int width : kWidths) {
      const Tensor a = tokens(kTokens, width, 1, setting);
      const Tensor b = tokens(kTokens, width, 2, setting);
      const Tensor table = random_tensor({2, width}, 3, setting.device);
      const Values x(a);
      const Values y(b);
      const Values gate(table);
      EXPECT_TRUE(follows(add_gated(a, b, table, from_ints(levels, setting.device)), a.shape(), setting,
                          [&](const Shape& at) { return x.at(at) + y.at(at) * gate(levels[at[0]], at[1]); }));
      EXPECT_TRUE(follows(add_gated(a, b, slice(table, 0, 1, 2), {}), a.shape(), setting,
                          [&](const Shape& at) { return x.at(at) + y.at(at) * gate(1, at[1]); }));
      EXPECT_ANY_THROW(add_gated(a, b, table, {}));
    }
  }
}

TEST(NormAndRotate, NormalisesAcrossHeadsAndTurnsTheHalvesOfEach) {
  for (const Setting& setting : settings()) {
    for (const int width : kWidths) {
      const Tensor input = tokens(kTokens, width, 1, setting);
      const Tensor gains = cast(random_tensor({width}, 2, setting.device), setting.dtype);
      const Rotation rotation{tokens(kTokens, width / 2, 3, setting), tokens(kTokens, width / 2, 4, setting), kHeads};
      const Values x(input);
      const Values weight(gains);
      const Values cos(rotation.cos);
      const Values sin(rotation.sin);
      std::vector<double> sizes(kTokens);
      for (int t = 0; t < kTokens; ++t)
        sizes[t] = std::sqrt(row_mean(x, t, width, [](double v) { return v * v; }) + kEps);
      const auto normed = [&](std::int64_t t, std::int64_t i) { return x(t, i) / sizes[t] * weight(i); };
      EXPECT_TRUE(follows(norm_and_rotate(input, gains, kEps, {}), input.shape(), setting,
                          [&](const Shape& at) { return normed(at[0], at[1]); }));
      EXPECT_TRUE(follows(norm_and_rotate(input, gains, kEps, rotation), input.shape(), setting, [&](const Shape& at) {
        const int half = width / kHeads / 2;
        const auto t = at[0];
        const auto i = at[1];
        const auto angle = i / half / 2 * half + i % half;
        const double partner = i / half % 2 == 0 ? -normed(t, i + half) : normed(t, i - half);
        return normed(t, i) * cos(t, angle) + partner * sin(t, angle);
      }));
    }
  }
}

TEST(GateHeads, ScalesEachHead) {
  for (const Setting& setting : settings()) {
    for (const int width : kWidths) {
      const Tensor input = tokens(kTokens, width, 1, setting);
      const Tensor gates = tokens(kTokens, kHeads, 2, setting);
      const Values x(input);
      const Values logits(gates);
      EXPECT_TRUE(follows(gate_heads(input, gates), input.shape(), setting, [&](const Shape& at) {
        return x.at(at) * 2 / (1 + std::exp(-logits(at[0], at[1] / (width / kHeads))));
      }));
    }
  }
}

struct AttentionCase {
  int queries, keys, kv_heads, dim;
  AttentionOptions options;
};

void check_attention(const AttentionCase& c, const Setting& setting) {
  const Tensor queries = tokens(c.queries, c.options.heads * c.dim, 1, setting);
  const Tensor keys = tokens(c.keys, c.kv_heads * c.dim, 2, setting);
  const Tensor values = tokens(c.keys, c.kv_heads * c.dim, 3, setting);
  const Values q(queries);
  const Values k(keys);
  const Values v(values);
  const double scale = c.options.scale == 0 ? 1 / std::sqrt(c.dim) : c.options.scale;
  std::vector<double> weights;  // Of the head that is being compared.
  EXPECT_TRUE(follows(attention(queries, keys, values, c.options), queries.shape(), setting,
                      [&](const Shape& at) {
                        const auto kv_start = at[1] / c.dim / (c.options.heads / c.kv_heads) * c.dim;
                        if (at[1] % c.dim == 0) {
                          weights.assign(c.options.causal ? at[0] + 1 : c.keys, 0);
                          for (std::size_t j = 0; j < weights.size(); ++j) {
                            for (int i = 0; i < c.dim; ++i) weights[j] += q(at[0], at[1] + i) * k(j, kv_start + i);
                          }
                        }
                        double sum = 0;
                        double total = 0;
                        for (std::size_t j = 0; j < weights.size(); ++j) {
                          sum += std::exp(weights[j] * scale) * v(j, kv_start + at[1] % c.dim);
                          total += std::exp(weights[j] * scale);
                        }
                        return sum / total;
                      }))
      << "heads of " << c.dim;
}

TEST(Attention, IsFullOrCausalWithSharedKeysAndAnyScale) {
  for (const Setting& setting : settings()) {
    check_attention({.queries = 7, .keys = 11, .kv_heads = 2, .dim = 64, .options = {.heads = 2}}, setting);
    check_attention({.queries = 3, .keys = 1, .kv_heads = 3, .dim = 6, .options = {.heads = 3}}, setting);
    for (const int dim : {256, 512}) {
      const AttentionOptions options{.heads = 4, .causal = true, .scale = 0.1};
      check_attention({.queries = 5, .keys = 5, .kv_heads = 2, .dim = dim, .options = options}, setting);
    }
  }
}

}  // namespace
}  // namespace kinevox
