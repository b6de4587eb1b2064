// Attention and sampling, whether a kernel or its twin serves the call, against loops in double precision.
#include "tensor/decoding.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "base/random.h"
#include "support/parity.h"
#include "tensor/ops.h"
#include "tensor/replay.h"

namespace kinevox {
namespace {

using Vector = std::vector<double>;

Tensor position(int value, Device device) { return from_ints({&value, 1}, device); }

Tensor attention_by_loops(const Tensor& qkv, int heads, int kv_heads, int dim, const AttentionSpec& spec) {
  const std::vector<float> all = to_floats(qkv), frequencies = to_floats(spec.frequencies);
  const int time = static_cast<int>(qkv.size(0));
  const auto head = [&](int t, int index) {
    const auto first = all.begin() + (t * (heads + 2 * kv_heads) + index) * dim;
    return Vector(first, first + dim);
  };
  const auto rotated = [&](int t, int index, const Tensor& norm) {
    Vector x = head(t, index), out(dim);
    if (norm) {
      const double rms = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / dim + spec.eps);
      const std::vector<float> weight = to_floats(norm);
      for (int i = 0; i < dim; ++i) x[i] *= weight[i] / rms;
    }
    for (int i = 0; i < dim / 2; ++i) {
      const double angle = static_cast<float>(t) * frequencies[i];
      out[i] = x[i] * std::cos(angle) - x[i + dim / 2] * std::sin(angle);
      out[i + dim / 2] = x[i + dim / 2] * std::cos(angle) + x[i] * std::sin(angle);
    }
    return out;
  };
  std::vector<float> result(time * heads * dim);
  for (int h = 0; h < heads; ++h) {
    const int shared = h / (heads / kv_heads);
    std::vector<Vector> keys;
    for (int t = 0; t < time; ++t) {
      keys.push_back(rotated(t, heads + shared, spec.k_norm));
      const Vector query = rotated(t, h, spec.q_norm);
      Vector sum(dim);
      double total = 0;
      for (int s = spec.window > 0 ? std::max(0, t + 1 - spec.window) : 0; s <= t; ++s) {
        const double p =
            std::exp(std::inner_product(query.begin(), query.end(), keys[s].begin(), 0.0) / std::sqrt(dim));
        const Vector value = head(s, heads + kv_heads + shared);
        total += p;
        for (int i = 0; i < dim; ++i) sum[i] += p * value[i];
      }
      for (int i = 0; i < dim; ++i) result[(t * heads + h) * dim + i] = static_cast<float>(sum[i] / total);
    }
  }
  return from_floats(result, {time, heads * dim}, kHost);
}

TEST(CausalAttention, FedInUnevenPiecesMatchesLoops) {
  struct Case {
    int heads, kv_heads, dim, window;
    bool norms;
  };
  constexpr int kTime = 83;
  for (const Device device : available_devices()) {
    for (const Case c :
         {Case{4, 2, 128, 0, true}, Case{3, 1, 12, 0, false}, Case{2, 2, 64, 7, false}, Case{1, 1, 256, 70, true}}) {
      const AttentionSpec spec{.frequencies = sigmoid(random_tensor({c.dim / 2}, 1, device)),
                               .q_norm = c.norms ? random_tensor({c.dim}, 2, device) : Tensor(),
                               .k_norm = c.norms ? random_tensor({c.dim}, 3, device) : Tensor(),
                               .eps = 0.05F,
                               .window = c.window};
      const Tensor qkv = random_tensor({kTime, (c.heads + 2 * c.kv_heads) * c.dim}, 4, device);
      const auto poison = [&] { return zeros({c.kv_heads, kTime, c.dim}, device) + NAN; };
      KeysAndValues past{poison(), poison()};
      std::vector<Tensor> pieces;
      int start = 0;
      for (const int length : {2, 1, 20, 1, 5, 50, 2, 1, 1}) {
        pieces.push_back(causal_attention(slice(qkv, 0, start, start + length), position(start, device), past, spec));
        start += length;
      }
      EXPECT_TRUE(is_close(concat(pieces, 0), attention_by_loops(qkv, c.heads, c.kv_heads, c.dim, spec), 1e-5))
          << to_string(device) << ", heads of " << c.dim;
    }
  }
}

TEST(CausalAttention, KeepsSequencesApart) {
  for (const Device device : available_devices()) {
    const AttentionSpec spec{.frequencies = sigmoid(random_tensor({4}, 1, device))};
    const Tensor first = random_tensor({5, 32}, 2, device), second = random_tensor({2, 32}, 3, device);
    KeysAndValues past{zeros({2, 5, 8}, device), zeros({2, 5, 8}, device), /*sequences=*/2};
    const Tensor alone = causal_attention(slice(first, 0, 0, 3), position(0, device), past, spec);
    const Tensor both =
        causal_attention(concat({slice(first, 0, 3, 5), second}, 0), from_ints(std::vector{3, 0}, device), past, spec);
    const Tensor expected =
        concat({attention_by_loops(first, 2, 1, 8, spec), attention_by_loops(second, 2, 1, 8, spec)}, 0);
    EXPECT_TRUE(is_close(concat({alone, both}, 0), expected, 1e-5));
  }
}

TEST(CausalAttention, AReplayedStepFollowsSequencesThatComeAndGo) {
  for (const Device device : available_devices()) {
    for (const int time : {1, 3, 20}) {
      SCOPED_TRACE(testing::Message() << to_string(device) << ", " << time << " positions at a time");
      const AttentionSpec spec{.frequencies = sigmoid(random_tensor({32}, 1, device)), .window = 25};
      const auto cache_of = [&](int steps) {
        const auto poison = [&] { return zeros({2, steps * time, 64}, device) + NAN; };
        return KvCache{{poison(), poison()}, {poison(), poison()}};
      };
      std::vector<KvCache> caches = {cache_of(3), cache_of(2), cache_of(7)};
      std::vector<Tensor> inputs;
      for (const int seed : {2, 3, 4}) inputs.push_back(random_tensor({3 * time, 8 * 64}, seed, device));

      Sequences sequences(3, time);
      Replay step(device, [&](const std::vector<Tensor>& in) {
        return std::vector{causal_attention(in[0], sequences, /*layer=*/1, spec)};
      });
      std::vector<int> starts(3);
      for (const std::vector<int>& present : {std::vector{0}, {1, 0}, {0, 2, 1}, {2}}) {
        std::vector<Sequences::Member> members;
        std::vector<Tensor> rows, expected;
        for (const int i : present) {
          const int start = std::exchange(starts[i], starts[i] + time);
          members.push_back({&caches[i], start});
          rows.push_back(slice(inputs[i], 0, start, starts[i]));
          expected.push_back(slice(attention_by_loops(inputs[i], 4, 2, 64, spec), 0, start, starts[i]));
        }
        sequences.assign(members);
        rows.resize(3, slice(inputs[0], 0, 0, time));
        expected.resize(3, zeros({time, 4 * 64}, kHost));
        EXPECT_TRUE(is_close(step({concat(rows, 0)}).front(), concat(expected, 0), 1e-5));
      }
    }
  }
}

TEST(CausalAttention, RefusesToWritePastTheCache) {
  KeysAndValues past{zeros({1, 4, 8}, kHost), zeros({1, 4, 8}, kHost)};
  EXPECT_ANY_THROW(
      causal_attention(zeros({2, 24}, kHost), position(3, kHost), past, {.frequencies = zeros({4}, kHost)}));
}

// Each token's probability after the cuts.
Vector distribution(const std::vector<float>& logits, const Sampling& sampling) {
  std::vector<float> sorted = logits;
  std::ranges::sort(sorted, std::greater());
  const auto weigh = [&](float logit) { return std::exp((double{logit} - sorted[0]) / sampling.temperature); };
  float least = sampling.top_k > 0 ? sorted[std::min<std::size_t>(sampling.top_k, sorted.size()) - 1] : sorted.back();
  double total = 0, above = 0;
  for (const float logit : sorted) total += logit >= least ? weigh(logit) : 0;
  for (const float logit : sorted) {
    above += weigh(logit);
    if (sampling.top_p < 1 && above >= sampling.top_p * total) least = std::max(least, logit);
  }
  Vector p;
  for (const float logit : logits) p.push_back(logit >= least ? weigh(logit) : 0);
  total = std::accumulate(p.begin(), p.end(), 0.0);
  for (double& share : p) share /= total;
  return p;
}

int draw(const std::vector<float>& logits, const Sampling& sampling, float uniform, Device device) {
  const Tensor row = from_floats(logits, {1, std::ssize(logits)}, device);
  return to_ints(
             sample(row, to_device(sampling_table({&sampling, 1}), device), from_floats({&uniform, 1}, {1}, device)))
      .at(0);
}

TEST(Sample, PicksTheTokenWhoseIntervalHoldsTheDraw) {
  std::vector<float> draws = Random(1).uniform(40);
  draws.insert(draws.end(), {0, 1 - 0x1p-24F});
  for (const Device device : available_devices()) {
    for (const int count : {37, 3072, 5000}) {
      std::vector<float> logits = Random(count).normal(count);
      for (float& logit : logits) logit = std::round(logit * 200) / 100;  // So that some are equal.
      logits.front() = logits.back() = -INFINITY;
      for (const Sampling sampling : {Sampling{}, Sampling{0.9F, 50, 1}, Sampling{1.3F, 0, 0.6F},
                                      Sampling{0.7F, 20, 0.8F}, Sampling{1, 1, 1}, Sampling{1, 0, 1e-6F}}) {
        const Vector p = distribution(logits, sampling);
        for (const float uniform : draws) {
          SCOPED_TRACE(testing::Message() << to_string(device) << ", " << count << " logits, top_k " << sampling.top_k
                                          << ", top_p " << sampling.top_p << ", draw " << uniform);
          const int id = draw(logits, sampling, uniform, device);
          ASSERT_GT(p.at(id), 0);
          const double before = std::accumulate(p.begin(), p.begin() + id, 0.0);
          ASSERT_NEAR(uniform, before + p[id] / 2, p[id] / 2 + 1e-5);
        }
      }
    }
  }
}

TEST(Sample, EachRowHasItsOwnOptionsAndDraw) {
  const std::vector<Sampling> options = {{0.9F, 50, 1},   {0},           {1.3F, 0, 0.6F},
                                         {1, INT_MAX, 1}, {0.7F, 20, 0}, {2, 3, 1}};
  const std::vector<float> draws = Random(1).uniform(options.size());
  for (const Device device : available_devices()) {
    const Tensor logits = random_tensor({std::ssize(options), 301}, 2, device);
    std::vector<int> expected(options.size());
    for (int i = 0; i < std::ssize(options); ++i) {
      expected[i] = draw(to_floats(slice(logits, 0, i, i + 1)), options[i], draws[i], device);
    }
    const Tensor uniform = from_floats(draws, {std::ssize(draws)}, device);
    EXPECT_EQ(to_ints(sample(logits, to_device(sampling_table(options), device), uniform)), expected);
  }
}

TEST(Sample, GreedyTakesTheFirstOfTheLargest) {
  std::vector<float> logits = Random(2).normal(2048);
  logits[700] = logits[701] = logits[1900] = 9;
  for (const Device device : available_devices()) EXPECT_EQ(draw(logits, {.temperature = 0}, 0.99F, device), 700);
}

TEST(Sample, StaysInRangeOnNan) {
  for (const Device device : available_devices()) {
    for (const Sampling sampling : {Sampling{0}, Sampling{1, 3, 0.5F}}) {
      const int id = draw(std::vector<float>(10, NAN), sampling, 0.5F, device);
      EXPECT_TRUE(id >= 0 && id < 10) << id;
    }
  }
}

TEST(Replay, FollowsNewInputsAndItsOwnOutputs) {
  for (const Device device : available_devices()) {
    const Tensor table = cast(random_tensor({5, 300}, 1, device), DType::bf16);
    const auto step = [&](const std::vector<Tensor>& in) {
      return std::vector{in[0] * 0.5F + take_rows(table, in[1])};
    };
    Replay replay(device, step);
    Tensor actual = random_tensor({1, 300}, 2, device);
    Tensor expected = actual;
    for (const int id : {3, 0, 4, 4}) {
      actual = replay({actual, position(id, kHost)})[0];
      expected = expected * 0.5F + cast(slice(table, 0, id, id + 1), DType::f32);
      EXPECT_TRUE(is_close(actual, expected, 1e-6));
    }
  }
}

TEST(Replay, TakesEachInputFromTheHostOrTheDevice) {
  for (const Device device : available_devices()) {
    Replay replay(device, [](const std::vector<Tensor>& in) { return std::vector{in[0] * in[1] + in[2]}; });
    for (int call = 0; call < 5; ++call) {
      const Tensor a = random_tensor({3, 70}, call), b = random_tensor({70}, 10 + call);
      const Tensor c = transpose(random_tensor({70, 3}, 20 + call), 0, 1);
      const Tensor actual =
          replay({to_device(a, call == 2 ? device : kHost), to_device(b, call == 3 ? kHost : device), c})[0];
      EXPECT_TRUE(is_close(actual, a * b + c, 1e-6)) << "call " << call;
    }
  }
}

}  // namespace
}  // namespace kinevox
