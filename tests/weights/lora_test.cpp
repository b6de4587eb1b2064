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

using testing::AllOf;
using testing::HasSubstr;
using Tensors = std::map<std::string, Tensor>;
using Notes = std::map<std::string, std::string>;

constexpr int kLoraIn = 64, kLoraOut = 48, kLoraBlocks = 3;

class NotedSource : public WeightSource {
 public:
  NotedSource(Tensors tensors, Notes notes) : all_(in_memory("file", std::move(tensors))), notes_(std::move(notes)) {}

  std::string file() const override { return all_->file(); }
  std::vector<std::string> names() const override { return all_->names(); }
  std::optional<Shape> shape(const std::string& name) const override { return all_->shape(name); }
  Tensor read(const std::string& name) const override { return all_->read(name); }
  std::optional<std::string> metadata(const std::string& key) const override {
    return notes_.contains(key) ? std::optional(notes_.at(key)) : std::nullopt;
  }

 private:
  std::shared_ptr<const WeightSource> all_;
  Notes notes_;
};

std::string layer_of(int block) { return "transformer_blocks." + std::to_string(block) + ".to_q"; }

std::shared_ptr<const LoraFile> match(Tensors tensors, Notes notes = {}) {
  std::vector<LoraTarget> targets(kLoraBlocks);
  for (int i = 0; i < kLoraBlocks; ++i) targets[i] = {layer_of(i), {layer_of(i)}, kLoraOut, kLoraIn};
  return std::make_shared<LoraFile>(std::make_shared<NotedSource>(std::move(tensors), std::move(notes)), targets,
                                    "my.safetensors", "lora");
}

Tensors pair(int block, int rank, int seed = 0) {
  return {{layer_of(block) + ".lora_A.weight", random_tensor({rank, kLoraIn}, seed + 1) * 0.1F},
          {layer_of(block) + ".lora_B.weight", cast(random_tensor({kLoraOut, rank}, seed + 2), DType::f16)}};
}

Tensors operator|(Tensors a, Tensors b) {
  b.merge(a);
  return b;
}

Tensor number(float value) { return from_floats({&value, 1}, {}, kHost); }

std::string refusal(const Tensors& tensors) {
  return error_from(ErrorCode::invalid_request, [&] { match(tensors); });
}

TEST(LoraFile, ReadsEachTrainersNames) {
  const std::vector<std::array<std::string, 3>> styles = {
      {"diffusion_model.transformer_blocks.1.to_q", ".lora_A.weight", ".lora_B.weight"},
      {"model.diffusion_model.transformer_blocks.1.to_q", ".lora_down.weight", ".lora_up.weight"},
      {"base_model.model.transformer_blocks.1.to_q", ".lora_A.default.weight", ".lora_B.default.weight"},
      {"base_model.model._orig_mod.transformer_blocks.1.to_q", ".lora_A", ".lora_B"},
      {"transformer_blocks.1.to_q", ".lora_A.mine.weight", ".lora_B.mine.weight"},
      {"transformer.transformer_blocks.1.to_q", ".lora.down.weight", ".lora.up.weight"},
      {"transformer.transformer_blocks.1.to_q", "_lora.down.weight", "_lora.up.weight"},
      {"lora_unet_transformer_blocks_1_to_q", ".lora_down.weight", ".lora_up.weight"},
      {"lora_unet_model_transformer_blocks_1_to_q", ".lora_down.weight", ".lora_up.weight"},
      {"lora_transformer_transformer_blocks_1_to_q", ".lora_down.weight", ".lora_up.weight"}};
  for (const auto& [module, down, up] : styles) {
    SCOPED_TRACE(module + down);
    const auto lora = match({{module + down, zeros({4, kLoraIn}, kHost)},
                             {module + up, zeros({kLoraOut, 4}, kHost)},
                             {module + ".alpha", cast(number(2), DType::i32)},
                             {module + ".diff_b", zeros({kLoraOut}, kHost)},
                             {"text_encoder.transformer_blocks.1.to_q" + down, zeros({4, kLoraIn}, kHost)}});
    EXPECT_EQ(lora->matched(), 3);
    EXPECT_EQ(lora->tensors(), 5);
    ASSERT_EQ(lora->pairs().size(), 1);
    const LoraFile::Pair& found = lora->pairs().at(layer_of(1));
    EXPECT_EQ(std::tuple(found.down, found.up, found.scale), std::tuple(module + down, module + up, 0.5F));
    EXPECT_EQ(lora->values(), 8 * (kLoraIn + kLoraOut));
  }
}

TEST(LoraFile, FindsAlphaInTheMetadataUnlessALayerHasItsOwn) {
  const auto scales = [](const Notes& notes) {
    const auto lora = match(pair(0, 8) | pair(1, 2) | pair(2, 8) | Tensors{{layer_of(2) + ".alpha", number(1)}}, notes);
    std::vector<float> found;
    for (const auto& entry : lora->pairs()) found.push_back(entry.second.scale);
    return found;
  };
  using testing::ElementsAre;
  EXPECT_THAT(scales({}), ElementsAre(1, 1, 0.125));
  EXPECT_THAT(scales({{"lora_alpha", "8"}, {"lora_rank", "8"}}), ElementsAre(1, 1, 0.125));
  EXPECT_THAT(scales({{"lora_alpha", "4.0"}}), ElementsAre(0.5, 0.5, 0.125));
  EXPECT_THAT(scales({{"ss_network_alpha", "4"}, {"ss_network_dim", "8"}}), ElementsAre(1, 1, 0.125));
  EXPECT_THAT(scales({{"lora_adapter_metadata", R"({"transformer.lora_alpha": 16, "transformer.r": 8})"}}),
              ElementsAre(2, 8, 0.125));
}

TEST(LoraFile, SaysWhyItCannotBeUsed) {
  const std::string q = layer_of(0);
  EXPECT_THAT(refusal(pair(7, 4)),
              AllOf(HasSubstr("my.safetensors has 2 tensors"), HasSubstr(layer_of(7)), HasSubstr("none matches")));
  EXPECT_THAT(refusal({}), HasSubstr("none matches"));
  EXPECT_THAT(refusal(pair(0, 4) | Tensors{{q + ".lora_A.weight", zeros({4, 32}, kHost)}}),
              AllOf(HasSubstr("[4, 32] and [48, 4] for " + q), HasSubstr("[rank, 64] and [48, rank]")));
  EXPECT_THAT(refusal(pair(0, 4) | Tensors{{q + ".lora_B.weight", zeros({kLoraOut, 5}, kHost)}}), HasSubstr("[48, 5]"));
  EXPECT_THAT(refusal({{q + ".lora_A.weight", zeros({4, kLoraIn}, kHost)}}), HasSubstr("lacks the up"));
  EXPECT_THAT(refusal(pair(0, 4) | Tensors{{q + ".lora_down.weight", zeros({4, kLoraIn}, kHost)}}), HasSubstr("both"));
  EXPECT_THAT(refusal(pair(0, 4) | Tensors{{q + ".alpha", number(NAN)}}), HasSubstr("not one number"));
  EXPECT_THAT(refusal(pair(0, 4) | Tensors{{q + ".lora_A.weight", cast(zeros({4, kLoraIn}, kHost), DType::u8)}}),
              HasSubstr("integers"));
  for (const auto& [ending, kind] : Notes{{".dora_scale", "DoRA"},
                                          {".lora_magnitude_vector.weight", "DoRA"},
                                          {".lokr_w1", "LoKr"},
                                          {".hada_w1_a", "LoHa"}}) {
    EXPECT_THAT(refusal(pair(0, 4) | Tensors{{q + ending, number(1)}}), HasSubstr(kind));
  }
}

Tensors base_tensors() {
  Tensors tensors;
  for (int i = 0; i < kLoraBlocks; ++i) {
    tensors[layer_of(i) + ".weight"] = cast(random_tensor({kLoraOut, kLoraIn}, 10 + i) * 0.1F, DType::bf16);
    tensors[layer_of(i) + ".bias"] = random_tensor({kLoraOut}, 20 + i);
  }
  return tensors;
}

// With `scale` times each product of `lora` added to its layer's weight.
Tensors merged(Tensors base, const Tensors& lora, float scale) {
  for (int i = 0; i < kLoraBlocks; ++i) {
    const std::string q = layer_of(i);
    if (!lora.contains(q + ".lora_A.weight")) continue;
    const Tensor product = matmul(cast(lora.at(q + ".lora_B.weight"), DType::f32), lora.at(q + ".lora_A.weight"));
    base[q + ".weight"] = base[q + ".weight"] + product * scale;
  }
  return base;
}

struct Model {
  explicit Model(const Weights& w, const Residency& residency = {})
      : blocks(
            w / "transformer_blocks", kLoraBlocks, residency,
            [](const Weights& b, int) { return Linear(b / "to_q", {.in = kLoraIn, .out = kLoraOut, .bias = true}); }),
        x(cast(random_tensor({21, kLoraIn}, 5, w.device()), w.dtype())) {}

  Tensor operator()(const Fusion& fusion = {}) const {
    std::vector<Tensor> outputs;
    blocks.for_each([&](const Linear& layer, int) { outputs.push_back(layer(x, fusion)); });
    return cast(concat(outputs, 0), DType::f32);
  }

  BlockStack<Linear> blocks;
  Tensor x;
};

class LoraStackTest : public testing::TestWithParam<Device> {
 protected:
  Weights adaptable(const std::shared_ptr<LoraStack>& loras) const {
    return weights_of(base_tensors(), device).with(loras);
  }
  Model fused() const { return Model(weights_of(merged(merged(base_tensors(), first, 0.8F), second, -0.5F), device)); }

  Device device = GetParam();
  Tensors first = pair(0, 3, 30) | pair(2, 8, 40), second = pair(2, 5, 50);
  std::vector<WeightedLora> both = {{match(first), 0.8F}, {match(second), -0.5F}};
  std::shared_ptr<LoraStack> stack = std::make_shared<LoraStack>(device, DType::f32);
};

TEST_P(LoraStackTest, EqualsMergedWeightsUnderEveryFusion) {
  const Model model(adaptable(stack));
  stack->set(both);
  const std::vector<Fusion> fusions = {
      {},
      {.gelu = true, .residual = random_tensor({21, kLoraOut}, 6, device)},
      {.norm = random_tensor({kLoraIn}, 7, device), .eps = 1e-6F, .input_slope = 0.1F, .gated = true}};
  for (const Fusion& fusion : fusions) EXPECT_TRUE(is_close(model(fusion), fused()(fusion), 1e-5));
}

TEST_P(LoraStackTest, IsTheSameWhereverWeightsAndLorasLive) {
  stack->set(both);
  const std::vector<float> expected = to_floats(Model(adaptable(stack))());
  const Model streamed(adaptable(stack), {.resident = 1});
  EXPECT_EQ(to_floats(streamed()), expected);
  for (const std::int64_t resident_bytes : {0, 4 * 8 * (kLoraIn + kLoraOut)}) {
    stack->set(both, resident_bytes);
    EXPECT_EQ(to_floats(streamed()), expected);
  }
}

TEST_P(LoraStackTest, RemovingOneRestoresTheModelExactly) {
  using Held = std::pair<DType, Quantization>;
  for (const auto& [dtype, quantization] : {Held(DType::f32, Quantization::none), Held(DType::bf16, Quantization::none),
                                            Held(DType::f32, Quantization::eight_bits)}) {
    const auto loras = std::make_shared<LoraStack>(device, dtype);
    const Model model(adaptable(loras).with(dtype).with(quantization), {.resident = 1});
    const Model plain(weights_of(base_tensors(), device).with(dtype).with(quantization));
    loras->set({both[0]});
    const std::vector<float> with_one = to_floats(model());
    loras->set(both);
    EXPECT_TRUE(is_close(model(), fused()(), 2e-2));
    loras->set({both[0]});
    EXPECT_EQ(to_floats(model()), with_one);
    loras->set({{both[1].file, 0}});
    EXPECT_EQ(to_floats(model()), to_floats(plain()));
    loras->set({});
    EXPECT_EQ(to_floats(model()), to_floats(plain()));
  }
}

INSTANTIATE_TEST_SUITE_P(, LoraStackTest, testing::ValuesIn(available_devices()));

}  // namespace
}  // namespace kinevox
