// Each operation beside the definition of E4M3. On a GPU the widths choose between a kernel and its twin.
#include "tensor/fp8.h"

#include <algorithm>
#include <cmath>

#include "support/formula.h"
#include "tensor/matrix.h"
#include "tensor/ops.h"

namespace kinevox {
namespace {

constexpr int kFp8Tokens = 5;
constexpr std::array kFp8Widths = {12, 32, 96, 4096, 16384};

// A sign, four bits of exponent with a bias of 7, and three of fraction.
double value_of(std::uint8_t code) {
  const int exponent = code >> 3 & 15;
  const double size = exponent == 0 ? std::ldexp(code & 7, -9) : std::ldexp(8 + (code & 7), exponent - 10);
  return code < 128 ? size : -size;
}

// Columns of a wider tensor, with rows of very different sizes.
Tensor uneven_tokens(int count, int width, std::uint64_t seed, const Setting& setting) {
  const Tensor sizes = exp(random_tensor({count, 1}, seed + 100, setting.device) * 2);
  return slice(cast(random_tensor({count, 3 * width}, seed, setting.device) * sizes, setting.dtype), 1, width,
               2 * width);
}

// Whether each row's largest value sets its scale, and each code is the nearest, up to the error of float32.
testing::AssertionResult rounds(const Fp8& actual, const Tensor& exact) {
  if (actual.codes.shape() != exact.shape()) return testing::AssertionFailure() << "the codes have another shape";
  const std::vector<std::uint8_t> codes = to_bytes(actual.codes);
  const std::vector<float> scales = to_floats(actual.scales);
  const std::vector<float> values = to_floats(exact);
  const std::int64_t width = exact.size(1);
  for (std::int64_t row = 0; row < exact.size(0); ++row) {
    double largest = 0;
    for (std::int64_t i = row * width; i < (row + 1) * width; ++i) {
      const double wanted = values[i] / scales.at(row);
      const double step = std::ldexp(1, std::max(std::ilogb(wanted), -6) - 3);
      if (!(std::abs(value_of(codes[i]) - wanted) <= 0.51 * step)) {
        return testing::AssertionFailure() << wanted << " became " << value_of(codes[i]) << " at width " << width;
      }
      largest = std::max(largest, std::abs(wanted));
    }
    if (std::abs(largest / 448 - 1) > 1e-4) return testing::AssertionFailure() << "a row reaches " << largest;
  }
  return testing::AssertionSuccess();
}

TEST(Fp8, RoundsEachRowToTheNearestCodes) {
  for (const Setting& setting : settings()) {
    for (const int width : kFp8Widths) {
      const Tensor x = uneven_tokens(kFp8Tokens, width, 1, setting);
      EXPECT_TRUE(rounds(to_fp8(x), x));
    }
  }
}

TEST(Fp8, WidensEveryCode) {
  const auto codes = std::make_shared<std::vector<std::uint8_t>>();
  for (int code = 0; code < 256; ++code) codes->push_back(code % 128 == 127 ? 0 : code);  // But the two for NaN.
  for (const Setting& setting : settings()) {
    for (const int width : {4, 16}) {
      const Shape shape = {256 / width, width};
      const Fp8 x = {to_device(borrow(codes->data(), DType::u8, shape, codes), setting.device),
                     random_tensor({shape[0]}, 2, setting.device)};
      const std::vector<float> scales = to_floats(x.scales);
      const std::vector<float> values = to_floats(from_fp8(x, setting.dtype));
      for (int i = 0; i < 256; ++i) {
        const double expected = value_of((*codes)[i]) * scales[i / width];
        EXPECT_NEAR(values[i], expected, std::abs(expected) * (setting.dtype == DType::bf16 ? 4e-3 : 1e-6));
      }
    }
  }
}

TEST(Fp8, ZerosStayZerosAndWhatIsNotFiniteIsNotHidden) {
  for (const Device device : available_devices()) {
    std::vector<float> values(32);
    const auto again = [&] { return from_fp8(to_fp8(from_floats(values, {2, 16}, device)), DType::f32); };
    EXPECT_EQ(to_floats(again()), values);
    for (const float bad : {NAN, INFINITY}) {
      values[19] = bad;
      EXPECT_FALSE(all_finite(again()));
    }
  }
}

TEST(Fp8, FusedOperationsRoundTheirFloat32Results) {
  for (const Setting& setting : settings()) {
    const Setting wide = {setting.device, DType::f32};
    for (const int width : kFp8Widths) {
      const Tensor x = uneven_tokens(kFp8Tokens, width, 1, setting);
      const Tensor exact = cast(x, DType::f32);
      const Modulation modulation{.scale = uneven_tokens(3, width, 2, wide),
                                  .shift = uneven_tokens(3, width, 3, wide),
                                  .levels = from_ints(std::vector{2, 0, 1, 1, 2}, setting.device)};
      for (const Norm norm : {Norm::none, Norm::rms, Norm::layer}) {
        EXPECT_TRUE(rounds(modulate_to_fp8(x, modulation, norm, 0.25F), modulate(exact, modulation, norm, 0.25F)));
      }
      const Tensor logits = cast(random_tensor({kFp8Tokens, 2}, 4, setting.device), setting.dtype);
      EXPECT_TRUE(rounds(gate_heads_to_fp8(x, logits), gate_heads(exact, logits)));
      const Tensor inner = cast(random_tensor({kFp8Tokens, width}, 5, setting.device) * 3, setting.dtype);
      EXPECT_TRUE(rounds(gelu_tanh_to_fp8(inner), gelu_tanh(cast(inner, DType::f32))));
    }
  }
}

TEST(Fp8, AProductIsThatOfTheValues) {
  for (const Setting& setting : settings()) {
    for (const auto& [in, out] : {std::pair(12, 7), {64, 2}, {512, 48}}) {
      const Fp8 x = to_fp8(uneven_tokens(kFp8Tokens, in, 1, setting));
      const Fp8 weight = to_fp8(uneven_tokens(out, in, 2, setting));
      const Tensor bias = cast(random_tensor({out}, 3, setting.device) * 100, setting.dtype);
      const Values xs(from_fp8(x, DType::f32)), ws(from_fp8(weight, DType::f32)), biases(bias);
      for (const Tensor& added : {bias, Tensor()}) {
        EXPECT_TRUE(follows(linear(x, weight, added, setting.dtype), {kFp8Tokens, out}, setting, [&](const Shape& at) {
          double sum = added ? biases(at[1]) : 0;
          for (int i = 0; i < x.codes.size(1); ++i) sum += xs(at[0], i) * ws(at[1], i);
          return sum;
        }));
      }
    }
  }
}

}  // namespace
}  // namespace kinevox
