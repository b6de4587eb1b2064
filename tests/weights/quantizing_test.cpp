#include "weights/quantizing.h"

#include <gmock/gmock.h>

#include "nn/linear.h"
#include "support/checkpoint.h"
#include "support/parity.h"
#include "support/scratch.h"
#include "tensor/ops.h"
#include "weights/block_stack.h"
#include "weights/lora_stack.h"

namespace kinevox {
namespace {

using enum VideoQuantization;
using testing::HasSubstr;

constexpr int kIn = 128, kOut = 48, kBlocks = 3;

std::map<std::string, Tensor> layers() {
  std::map<std::string, Tensor> tensors = {{"outside.weight", random_tensor({kOut, kIn}, 1)}};
  for (int i = 0; i < kBlocks; ++i) {
    const std::string block = "blocks." + std::to_string(i);
    tensors[block + ".weight"] = cast(random_tensor({kOut, kIn}, 10 + i) * 0.1F, DType::bf16);
    tensors[block + ".bias"] = random_tensor({kOut}, 20 + i);
    tensors[block + ".norm.weight"] = random_tensor({kIn}, 30 + i);
  }
  return tensors;
}

class QuantizingTest : public testing::TestWithParam<Device> {
 protected:
  Tensor run(VideoQuantization quantization, const Residency& residency = {}, bool gelu = false) const {
    const Weights w = quantizing(file, "blocks", quantization).with(loras);
    const BlockStack<Linear> blocks(w / "blocks", kBlocks, residency, [](const Weights& block, int) {
      return Linear(block, {.in = kIn, .out = kOut, .bias = true});
    });
    std::vector<Tensor> outputs;
    blocks.for_each([&](const Linear& layer, int) { outputs.push_back(layer(x, {.gelu = gelu})); });
    return cast(concat(outputs, 0), DType::f32);
  }

  Device device = GetParam();
  Weights file = weights_of(layers(), device).with(video_dtype(device));
  Tensor x = cast(random_tensor({21, kIn}, 5, device), file.dtype());
  std::shared_ptr<LoraStack> loras = std::make_shared<LoraStack>(device, file.dtype());
};

// The errors of one rounded product, against its largest output.
const std::map<VideoQuantization, double> kTolerances = {{fp8, 0.05}, {eight_bits, 0.015}, {four_bits, 0.12}};

TEST_P(QuantizingTest, RoundsOnlyTheMatricesUnderThePlace) {
  const Weights packed = quantizing(file, "blocks", four_bits);
  EXPECT_EQ(packed.shape("blocks.1.weight"), Shape({kOut, kIn / 8}));
  EXPECT_EQ(quantizing(file, "blocks", fp8).source().read("blocks.1.weight").dtype(), DType::u8);
  for (const char* name : {"outside.weight", "blocks.1.norm.weight", "blocks.1.bias"}) {
    EXPECT_EQ(to_floats(packed.source().read(name)), to_floats(file.source().read(name)));
  }
  EXPECT_EQ(quantizing(packed, "blocks", fp8).full_names().size(), packed.full_names().size());
}

TEST_P(QuantizingTest, IsNearThePlainLayerAndTheSameWhereverItLives) {
  for (const auto& [quantization, tolerance] : kTolerances) {
    SCOPED_TRACE(to_string(quantization));
    const Tensor resident = run(quantization);
    EXPECT_TRUE(is_close(resident, run(none), tolerance));
    EXPECT_FALSE(is_close(resident, run(none), 0));
    for (const Residency residency : {Residency{1, true}, Residency{0, false}}) {
      EXPECT_TRUE(is_close(run(quantization, residency), resident, 0));
    }
  }
}

// On a GPU these make three batches.
TEST_P(QuantizingTest, EachLayerOfALargeBlockGetsItsOwnValues) {
  constexpr int kLayers = 5, kWidth = 4096;
  const int rows = device == kHost ? 16 : 8192;
  const Tensor column = random_tensor({rows + kLayers, 1}, 8), row = random_tensor({1, kWidth}, 9);
  const Tensor values = cast(column + row, DType::bf16);
  const auto layer = [](int i) { return "blocks.1.layer" + std::to_string(i); };
  std::map<std::string, Tensor> tensors = {{"blocks.10.other.weight", random_tensor({kOut, kIn}, 1)}};
  for (int i = 0; i < kLayers; ++i) tensors[layer(i) + ".weight"] = slice(values, 0, i, i + rows);
  const Weights w = quantizing(weights_of(tensors, device), "blocks", fp8);
  for (int i = 0; i < kLayers; ++i) {
    const Fp8 expected = to_fp8(to_device(tensors.at(layer(i) + ".weight"), device));
    EXPECT_TRUE(to_bytes(w.source().read(layer(i) + ".weight")) == to_bytes(expected.codes)) << i;
    EXPECT_TRUE(is_close(w.source().read(layer(i) + ".weight_scale"), expected.scales, 0)) << i;
  }
}

WeightedLora example_lora() {
  const auto lora = in_memory("lora", {{"blocks.1.lora_A.weight", random_tensor({4, kIn}, 6) * 0.1F},
                                       {"blocks.1.lora_B.weight", random_tensor({kOut, 4}, 7)}});
  const std::vector<LoraTarget> targets = {{"blocks.1", {"blocks.1"}, kOut, kIn}};
  return {std::make_shared<LoraFile>(lora, targets, "lora", "lora")};
}

TEST_P(QuantizingTest, ALoraKeepsItsEffect) {
  const auto effect = [&](VideoQuantization quantization) {
    loras->set({});
    const Tensor without = run(quantization);
    loras->set({example_lora()});
    return run(quantization) - without;
  };
  for (const auto& [quantization, tolerance] : kTolerances) {
    SCOPED_TRACE(to_string(quantization));
    EXPECT_TRUE(is_close(effect(quantization), effect(none), device == kHost ? 1e-5 : 2e-2));
    EXPECT_TRUE(is_close(run(quantization, {}, /*gelu=*/true), run(none, {}, /*gelu=*/true), tolerance));
  }
}

// The operation before a layer asks this, and a LoRA cannot read tokens that are already rounded.
TEST_P(QuantizingTest, ALayerTakesNoRoundedTokensWhileALoraIsInForce) {
  const Linear layer(quantizing(file, "blocks", fp8).with(loras) / "blocks" / 1,
                     {.in = kIn, .out = kOut, .bias = true});
  EXPECT_EQ(layer.takes_fp8(), multiplies_fp8(device));
  loras->set({example_lora()});
  EXPECT_FALSE(layer.takes_fp8());
}

INSTANTIATE_TEST_SUITE_P(, QuantizingTest, testing::ValuesIn(available_devices()));

TEST(Fp8Layer, AScaleBesideAnotherTypeOrShapeIsRefused) {
  const auto refusal = [](const Tensor& weight, const Tensor& scale) {
    const Weights w = weights_of({{"q.weight", weight}, {"q.weight_scale", scale}});
    return error_from(ErrorCode::bad_model, [&] { Linear(w / "q", {.in = kIn, .out = kOut}); });
  };
  const Tensor dense = random_tensor({kOut, kIn}, 1);
  const Fp8 rounded = to_fp8(dense);
  EXPECT_THAT(refusal(dense, rounded.scales), HasSubstr("q.weight with a scale, but not as F8_E4M3"));
  EXPECT_THAT(refusal(slice(rounded.codes, 1, 0, kIn / 2), rounded.scales), HasSubstr("of shape [48, 128]"));
  EXPECT_THAT(refusal(rounded.codes, zeros({kOut, 2}, kHost)), HasSubstr("q.weight_scale of shape [48, 2]"));
}

}  // namespace
}  // namespace kinevox
