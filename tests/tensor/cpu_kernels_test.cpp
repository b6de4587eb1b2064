// Every instruction set that this processor has, against loops in double precision. No engine is involved, so these
// also run cross-compiled, under emulation.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <random>
#include <thread>
#include <vector>

#include "tensor/kernels/cpu/product.h"
#include "tensor/kernels/cpu/quantize.h"
#include "tensor/kernels/cpu/threads.h"

namespace kinevox::cpu {
namespace {

using Floats = std::vector<float>;

Floats noise(std::size_t count, unsigned seed) {
  std::mt19937 generator(seed);
  std::normal_distribution<float> normal;
  Floats values(count);
  for (float& value : values) value = normal(generator);
  return values;
}

float widen(Bf16 value) { return std::bit_cast<float>(std::uint32_t{value} << 16); }

// `weights` is [out, taps, in].
Floats plain_product(const Product& p, const Floats& weights, int out, int taps, int in) {
  Floats result(p.out_time * out);
  for (int t = 0; t < p.out_time; ++t) {
    for (int o = 0; o < out; ++o) {
      double sum = (p.bias ? p.bias[o] : 0) + (p.residual ? p.residual[t * out + o] : 0);
      for (int tap = 0; tap < taps; ++tap) {
        const int step = t * p.stride + tap * p.dilation - p.pad_before;
        for (int i = 0; step >= 0 && step < p.in_time && i < in; ++i) {
          const double x = p.x[step * in + i];
          sum += (x > 0 ? x : x * p.input_slope) * weights[(o * taps + tap) * in + i];
        }
      }
      result[t * out + o] = static_cast<float>(sum);
    }
  }
  return result;
}

void expect_on_all_kernels(Product p, const Panels& panels, const Floats& expected, float tolerance) {
  for (const Kernels* kernels : supported_kernels()) {
    Floats actual(expected.size(), NAN);
    p.out = actual.data();
    multiply(p, panels, *kernels);
    for (std::size_t i = 0; i < actual.size(); ++i) {
      ASSERT_NEAR(actual[i], expected[i], tolerance) << kernels->name << ", element " << i;
    }
  }
}

struct Packed {
  Packed(const Floats& weights, int out, int in, int bits)
      : bits(bits), codes(out * in * bits / 32), scales(out * in / kQuantizationGroup), biases(scales.size()) {
    view = {codes.data(), scales.data(), biases.data(), bits == 8 ? WeightFormat::q8 : WeightFormat::q4, out, in};
    quantize(weights.data(), WeightFormat::f32, view);
  }

  Floats values() const {
    Floats all(codes.size() * 32 / bits);
    for (std::size_t i = 0; i < all.size(); ++i) {
      const unsigned code = codes[i * bits / 32] >> (i * bits % 32) & ((1U << bits) - 1);
      all[i] = widen(scales[i / kQuantizationGroup]) * code + widen(biases[i / kQuantizationGroup]);
    }
    return all;
  }

  int bits;
  std::vector<std::uint32_t> codes;
  std::vector<Bf16> scales, biases;
  PackedWeights view;
};

TEST(CpuKernels, AlwaysIncludeThePortableOnes) {
  for (const Kernels* kernels : supported_kernels()) std::printf("Testing the %s kernels\n", kernels->name);
  EXPECT_EQ(supported_kernels().back(), &kPortable);
}

TEST(CpuKernels, ConvolveDenseWeights) {
  struct Case {
    int time, out, taps, in, stride, dilation, padding;
  };
  for (const Case c : {Case{1, 117, 1, 37, 1, 1, 0}, Case{2, 1, 1, 256, 1, 1, 0}, Case{11, 48, 7, 5, 1, 3, 9},
                       Case{803, 35, 3, 8, 1, 2, 2}, Case{40, 130, 10, 1, 5, 1, 5}}) {
    SCOPED_TRACE(testing::Message() << c.time << " steps to " << c.out << " outputs");
    Floats weights = noise(c.out * c.taps * c.in, 1);
    std::vector<Bf16> halves;
    for (float& weight : weights) weight = widen(halves.emplace_back(std::bit_cast<std::uint32_t>(weight) >> 16));
    const int out_time = (c.time + 2 * c.padding - c.dilation * (c.taps - 1) - 1) / c.stride + 1;
    const Floats x = noise(c.time * c.in, 2), bias = noise(c.out, 3), residual = noise(out_time * c.out, 4);
    const Product product{.x = x.data(),
                          .in_time = c.time,
                          .out_time = out_time,
                          .stride = c.stride,
                          .dilation = c.dilation,
                          .pad_before = c.padding,
                          .input_slope = 0.1F,
                          .bias = bias.data(),
                          .residual = residual.data()};
    const Floats expected = plain_product(product, weights, c.out, c.taps, c.in);
    DenseWeights dense{weights.data(), WeightFormat::f32, c.out, c.taps, c.in, {c.taps * c.in, c.in, 1}};
    expect_on_all_kernels(product, Panels(dense), expected, 5e-5F);
    dense.data = halves.data();
    dense.format = WeightFormat::bf16;
    expect_on_all_kernels(product, Panels(dense), expected, 5e-5F);
  }
}

// Inputs that are already whole multiples of their group's scale lose nothing to rounding, so the result is exact.
TEST(CpuKernels, MultiplyQuantizedWeights) {
  constexpr int kOut = 83, kIn = 192;
  for (const int bits : {8, 4}) {
    const Packed packed(noise(kOut * kIn, 5), kOut, kIn, bits);
    for (const int time : {1, 2, 5, 61}) {
      SCOPED_TRACE(testing::Message() << bits << " bits, " << time << " rows");
      Floats x = noise(time * kIn, 6);
      for (std::size_t i = 0; i < x.size(); ++i) {
        const float code = i % kQuantizationGroup == 9 ? -127 : std::round(std::clamp(x[i] * 60, -127.0F, 127.0F));
        x[i] = code / static_cast<float>(64 << (i / kQuantizationGroup % 3));
      }
      const Floats bias = noise(kOut, 7);
      const Product product{.x = x.data(), .in_time = time, .out_time = time, .bias = bias.data()};
      expect_on_all_kernels(product, Panels(packed.view), plain_product(product, packed.values(), kOut, 1, kIn), 1e-4F);
    }
  }
}

TEST(CpuKernels, DoNotSaturateOnTheLargestCodes) {
  for (const float weight : {1.0F, -1.0F}) {
    Floats weights(kQuantizationGroup, weight);
    weights[0] = -weight;
    const Packed packed(weights, 1, kQuantizationGroup, 8);
    for (const float input : {1.0F, -1.0F}) {
      const Floats x(kQuantizationGroup, input);
      const Product product{.x = x.data(), .in_time = 1, .out_time = 1};
      const Floats expected = plain_product(product, packed.values(), 1, 1, kQuantizationGroup);
      expect_on_all_kernels(product, Panels(packed.view), expected, 1e-4F);
    }
  }
}

TEST(CpuKernels, QuantizeToTheNearestCode) {
  Floats weights = noise(64 * kQuantizationGroup, 8);
  std::fill_n(weights.begin(), kQuantizationGroup, 0.0F);
  std::fill_n(weights.begin() + kQuantizationGroup, kQuantizationGroup, 0.3F);
  for (const int bits : {8, 4}) {
    const Floats values = Packed(weights, 32, 2 * kQuantizationGroup, bits).values();
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const auto group = weights.begin() + i / kQuantizationGroup * kQuantizationGroup;
      const auto [low, high] = std::minmax_element(group, group + kQuantizationGroup);
      // The bias and the scale are rounded outward to bf16, which widens the range by up to 2^-7 each.
      const float step = (*high - *low + std::abs(*low) / 128) * (1 + 1.0F / 128) / ((1 << bits) - 1);
      ASSERT_NEAR(values[i], weights[i], step / 2) << bits << " bits, element " << i;
    }
  }
}

TEST(CpuKernels, QuantizingDoesNotHideNan) {
  for (const bool in_weights : {true, false}) {
    Floats weights = noise(kQuantizationGroup, 9), x = noise(kQuantizationGroup, 10);
    (in_weights ? weights : x)[17] = NAN;
    float result = 0;
    multiply({.x = x.data(), .in_time = 1, .out = &result, .out_time = 1},
             Panels(Packed(weights, 1, kQuantizationGroup, 8).view), *supported_kernels().front());
    EXPECT_TRUE(std::isnan(result));
  }
}

TEST(CpuKernels, ThreadsDoEachShareOnceAndFinishBeforeTheLoopReturns) {
  for (int loop = 0; loop < 3000; ++loop) {
    std::vector<int> calls(loop % 17);
    parallel_for(std::ssize(calls), /*worth_threads=*/true, [&](std::int64_t share) {
      if (loop % 500 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));  // So that others fall asleep.
      ++calls[share];
    });
    ASSERT_EQ(calls, std::vector<int>(calls.size(), 1));
  }
}

TEST(CpuKernels, SnakeRowsOverManyTurns) {
  constexpr int kCount = 40, kWidth = 27;
  Floats x = noise(kCount * kWidth, 13);
  for (int i = 0; i < kCount * kWidth; ++i) x[i] *= static_cast<float>(i % kCount);
  const Floats frequency(kWidth, 64), gain(kWidth, 1000);  // So that the angle is exact, and the wave shows.
  for (const Kernels* kernels : supported_kernels()) {
    Floats out(x.size(), NAN);
    kernels->snake_rows(x.data(), kCount, kWidth, frequency.data(), gain.data(), out.data());
    for (std::size_t i = 0; i < x.size(); ++i) {
      ASSERT_NEAR(out[i], x[i] + 1000 * std::pow(std::sin(64.0 * x[i]), 2), 1e-3) << kernels->name;
    }
  }
}

TEST(CpuKernels, ScoreAndMixRows) {
  constexpr int kCount = 7, kWidth = 44;
  const Floats rows = noise(kCount * kWidth, 11), vector = noise(kWidth, 12);
  for (const Kernels* kernels : supported_kernels()) {
    Floats scores(kCount, NAN), mixed(kWidth, NAN);
    kernels->dot_rows(rows.data(), kCount, kWidth, vector.data(), scores.data());
    kernels->mix_rows(rows.data(), kCount, kWidth, vector.data(), mixed.data());
    for (int row = 0; row < kCount; ++row) {
      for (int i = 0; i < kWidth; ++i) {
        scores[row] -= rows[row * kWidth + i] * vector[i];
        mixed[i] -= rows[row * kWidth + i] * vector[row];
      }
    }
    for (const float error : scores) EXPECT_NEAR(error, 0, 1e-5) << kernels->name;
    for (const float error : mixed) EXPECT_NEAR(error, 0, 1e-5) << kernels->name;
  }
}

}  // namespace
}  // namespace kinevox::cpu
