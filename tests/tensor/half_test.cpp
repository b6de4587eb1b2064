#include "tensor/half.h"

#include <array>
#include <cmath>

#include "support/parity.h"
#include "tensor/ops.h"
#include "tensor/transformer.h"

namespace kinevox {
namespace {

constexpr double kHalf = 0x1p-11;  // One rounding to float16.

TEST(HalfMatrix, MatchesItsTwinAtRaggedSizes) {
  for (const Device device : available_devices()) {
    for (const auto& [rows, in, out] : {std::array{1, 64, 200}, {5, 33, 7}, {131, 520, 90}}) {
      const Tensor weight = random_tensor({out, in}, 1);
      const Tensor x = slice(random_tensor({rows, in + 3}, 2, device), 1, 3, in + 3) * 0.1F;
      const Tensor bias = random_tensor({out}, 3, device);
      const Tensor residual = random_tensor({rows, out}, 4, device);
      const Tensor plain = linear(x, Matrix(weight, device));
      const HalfMatrix half(weight, device);
      EXPECT_TRUE(is_close(half(x), plain, kHalf));
      EXPECT_TRUE(is_close(half(x, {.bias = bias, .residual = residual}), plain + bias + residual, kHalf));
      EXPECT_TRUE(is_close(half(x, {.bias = bias, .gelu = true}), gelu(plain + bias), kHalf));
    }
  }
}

TEST(HalfMatrix, ConvolvesAsItsTwinDoes) {
  for (const Device device : available_devices()) {
    for (const Window& window :
         {Window{}, {.dilation = 3}, {.stride = 2, .dilation = 2, .pad_before = 4, .pad_after = 1}}) {
      const Tensor weight = random_tensor({21, 7, 11}, 1);
      const Tensor x = random_tensor({150, 11}, 2, device) * 0.1F;
      const Tensor bias = random_tensor({21}, 3, device);
      const Tensor plain = conv1d(x, Matrix(weight, device), window, {.bias = bias});
      const Tensor residual = random_tensor(plain.shape(), 4, device);
      const Tensor half = HalfMatrix(weight, device).convolve(x, window, {.bias = bias, .residual = residual});
      EXPECT_TRUE(is_close(half, plain + residual, kHalf));
    }
  }
}

// A row times itself is the largest sum that its length allows.
TEST(HalfMatrix, NoSumOverflows) {
  for (const int in : {2, 64, 5120}) {
    const Tensor rows =
        concat({zeros({1, in}, kHost) + 3.0F, random_tensor({1, in}, 1) * 3.0F, zeros({1, in}, kHost)}, 0);
    const Tensor both = concat({rows, rows * -1.0F}, 0);
    EXPECT_TRUE(is_close(HalfMatrix(both, kHost)(both), linear(both, Matrix(both, kHost)), 4 * kHalf)) << in;
  }
}

TEST(HalfMatrix, WhatIsNotFiniteStaysSo) {
  const HalfMatrix half(random_tensor({4, 16}, 1), kHost);
  for (const float bad : {NAN, INFINITY}) {
    std::vector<float> x(16, 1);
    x[5] = bad;
    EXPECT_FALSE(all_finite(half(from_floats(x, {1, 16}, kHost))));
  }
}

TEST(HalfMemory, MatchesItsTwin) {
  for (const Device device : available_devices()) {
    for (const auto& [queries, keys] : {std::array{1, 1}, {1, 301}, {47, 150}}) {
      const Tensor q = random_tensor({queries, 3 * 24}, 1, device) * 2.0F;
      const Tensor kv = random_tensor({keys, 2 * 3 * 24}, 2, device) + 1.0F;
      const Tensor k = slice(kv, 1, 0, 72);
      const Tensor v = slice(kv, 1, 72, 144);
      EXPECT_TRUE(is_close(HalfMemory(k, v, 3)(q), attention(q, k, v, {.heads = 3}), kHalf));
    }
  }
}

}  // namespace
}  // namespace kinevox
