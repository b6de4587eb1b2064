#include "weights/weights.h"

#include <gmock/gmock.h>

#include "support/checkpoint.h"
#include "support/parity.h"
#include "support/scratch.h"
#include "tensor/ops.h"

namespace kinevox {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// A matrix's values, read back through products that no rounding of the input can touch.
Tensor values_of(const Matrix& matrix, int in) {
  std::vector<float> identity(in * in);
  for (int i = 0; i < in; ++i) identity[i * in + i] = 1;
  return transpose(linear(from_floats(identity, {in, in}, kHost), matrix), 0, 1);
}

TEST(Weights, NameTheFileAndTheFullKey) {
  const Weights w = weights_of({{"layers.3.norm.weight", zeros({4}, kHost)}, {"ids", from_ints({{1}}, kHost)}});
  const Weights norm = w / "layers" / 3 / "norm";
  EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { norm.tensor("bias", {4}); }),
              AllOf(HasSubstr("checkpoint lacks"), HasSubstr("layers.3.norm.bias")));
  EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { norm.tensor("weight", {5}); }),
              HasSubstr("layers.3.norm.weight of shape [4] where [5] is needed"));
  EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { w.tensor("ids", {1}); }), HasSubstr("integers"));
}

TEST(Weights, HoldAMatrixAsAskedHoweverItIsStored) {
  const Tensor plain = random_tensor({5, 128}, 1);
  const Quantized packed = quantize(random_tensor({3, 128}, 2), 8);
  const Weights w = weights_of(
      {{"a.weight", plain}, {"b.weight", packed.codes}, {"b.scales", packed.scales}, {"b.biases", packed.biases}});
  EXPECT_EQ((w / "a").stored_quantization(128), Quantization::none);
  EXPECT_EQ((w / "b").stored_quantization(128), Quantization::eight_bits);

  const auto held = [&](Quantization quantization) {
    return values_of(w.with(quantization).matrix({{"a", 5}, {"b", 3}}, 128), 128);
  };
  const Tensor floats = concat({plain, dequantize(packed)}, 0);
  EXPECT_TRUE(is_close(held(Quantization::none), floats, 0));
  EXPECT_TRUE(
      is_close(held(Quantization::eight_bits), concat({dequantize(quantize(plain, 8)), dequantize(packed)}, 0), 1e-6));
  EXPECT_TRUE(
      is_close(held(Quantization::four_bits), dequantize(quantize(floats, 4, std::vector<float>(128, 1))), 1e-6));
}

TEST(Weights, RoundToFourBitsWithCareForTheInputsThatANormMakesLarge) {
  const Tensor weight = random_tensor({64, 128}, 1), gain = exp(random_tensor({128}, 2) * 2);
  const Weights w = weights_of({{"weight", weight}}).with(Quantization::four_bits);
  const auto error = [&](const Tensor& rounded) {
    const Tensor off = (rounded - weight) * gain;
    return to_floats(sum(sum(off * off, 0), 1)).front();
  };
  const float plain = error(dequantize(quantize(weight, 4)));
  const float searched = error(values_of(w.matrix({{"", 64}}, 128), 128));
  EXPECT_LT(searched, plain);
  EXPECT_LT(error(values_of(w.matrix({{"", 64}}, 128, gain), 128)), 0.9F * searched);
}

TEST(Weights, KeepEightBitsOfASensitiveLayerUnlessItIsStoredInFour) {
  const Tensor plain = random_tensor({5, 128}, 1);
  const Quantized packed = quantize(plain, 4);
  const Weights w =
      weights_of(
          {{"a.weight", plain}, {"b.weight", packed.codes}, {"b.scales", packed.scales}, {"b.biases", packed.biases}})
          .with(Quantization::four_bits)
          .sensitive();
  EXPECT_TRUE(is_close(values_of(w.matrix({{"a", 5}}, 128), 128), dequantize(quantize(plain, 8)), 1e-6));
  EXPECT_TRUE(is_close(values_of(w.matrix({{"b", 5}}, 128), 128), dequantize(packed), 1e-6));
}

TEST(Weights, AsStoredNeitherPackNorUnpack) {
  const Tensor plain = random_tensor({5, 128}, 1), x = random_tensor({7, 128}, 2);
  const Quantized packed = quantize(plain, 4);
  const Weights w =
      weights_of(
          {{"a.weight", plain}, {"b.weight", packed.codes}, {"b.scales", packed.scales}, {"b.biases", packed.biases}})
          .as_stored();
  EXPECT_TRUE(is_close(linear(x, w.matrix({{"a", 5}}, 128)), linear(x, Matrix(plain, kHost)), 0));
  EXPECT_TRUE(is_close(linear(x, w.matrix({{"b", 5}}, 128)), linear(x, Matrix(packed, kHost)), 0));
}

TEST(Weights, LeaveAMatrixThatDoesNotFillItsGroupsInFloatingPoint) {
  const Tensor weight = random_tensor({5, 48}, 3);
  const Weights w = weights_of({{"weight", weight}}).with(Quantization::four_bits);
  EXPECT_TRUE(is_close(values_of(w.matrix({{"", 5}}, 48), 48), weight, 0));
}

TEST(Weights, RefuseAnotherPacking) {
  const Quantized packed = quantize(random_tensor({3, 128}, 4), 4);
  const Tensor groups_of_32 = concat({packed.scales, packed.scales}, 1);
  const Weights w = weights_of({{"weight", packed.codes}, {"scales", groups_of_32}, {"biases", groups_of_32}});
  EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { w.matrix({{"", 3}}, 128); }), HasSubstr("groups of 64"));
}

}  // namespace
}  // namespace kinevox
