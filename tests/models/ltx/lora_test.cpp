// Against Lightricks' fusing and PEFT's, whose results tests/reference/ltx_loras.py stored.
#include "models/ltx/lora.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/config.h"
#include "models/ltx/transformer/config.h"
#include "nn/linear.h"
#include "support/checkpoint.h"
#include "support/parity.h"
#include "support/scratch.h"
#include "tensor/ops.h"
#include "weights/safetensors.h"

namespace kinevox::ltx {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kControlLora = "ltx-2.3-22b-ic-lora-union-control-ref0.5.safetensors";

Weights checkpoint(const std::string& folder = "ltx-2.3", Device device = kHost) {
  return {open_safetensors(test_model(folder) / "ltx-2.3-22b-distilled-1.1.safetensors"), device};
}

// A file of float32 zeros. `metadata` is the members of a JSON object.
std::string file_of(const std::map<std::string, Shape>& matrices, const std::string& metadata = "") {
  std::string header = R"({"__metadata__":{)" + metadata + "}";
  std::int64_t end = 0;
  for (const auto& [name, shape] : matrices) {
    const std::int64_t begin = std::exchange(end, end + 4 * shape[0] * shape[1]);
    header += fmt::format(R"(,"{}":{{"dtype":"F32","shape":[{},{}],"data_offsets":[{},{}]}})", name, shape[0], shape[1],
                          begin, end);
  }
  const std::uint64_t length = (header += "}").size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof(length)) + header + std::string(end, '\0');
}

std::map<std::string, Shape> pair_of(const std::string& module, const Shape& weight) {
  return {{module + ".lora_A.weight", {1, weight[1]}}, {module + ".lora_B.weight", {weight[0], 1}}};
}

// Each layer that the fixture has under `prefix`, with these LoRAs.
void expect_layers(const std::string& prefix, const std::map<std::filesystem::path, float>& strengths) {
  const auto expected = open_safetensors("tests/fixtures/ltx/loras.safetensors");
  for (const Device device : available_devices()) {
    const auto stack = std::make_shared<LoraStack>(device, DType::f32);
    const Weights root = checkpoint("ltx-2.3", device).with(stack);
    std::vector<WeightedLora> loras;
    loras.reserve(strengths.size());
    for (const auto& [file, strength] : strengths) loras.push_back({open_lora(file, root, "it"), strength});
    stack->set(loras);
    const Tensor input = to_device(cast(expected->read("input"), DType::f32), device);
    int layers = 0;
    for (const std::string& name : expected->names()) {
      if (!name.starts_with(prefix)) continue;
      const Weights w = root / kTransformerPrefix / name.substr(prefix.size());
      const int out = w.shape("weight")[0], in = w.shape("weight")[1];
      const Linear layer(w, {.in = in, .out = out, .bias = true});
      EXPECT_TRUE(is_close(layer(slice(input, 1, 0, in)), expected->read(name), 1e-5)) << name;
      ++layers;
    }
    EXPECT_EQ(layers, 28 + 34);
  }
}

TEST(LtxLora, TwoStackedEqualTheReferencesFusedWeights) {
  expect_layers("stacked/",
                {{test_model("loras/style.safetensors"), 0.8F}, {test_model("loras/motion.safetensors"), -0.5F}});
}

TEST(LtxLora, AFolderThatPeftSavedIsScaledAsItsConfigSays) {
  expect_layers("peft/", {{"tests/fixtures/ltx/peft/adapter_model.safetensors", 1}});
}

TEST(LtxLora, DiffusersNamesLeadToTheRightLayers) {
  const ScratchFolder folder;
  const Weights root = checkpoint();
  const Config names = Config::load("tests/fixtures/ltx/diffusers-names.json");
  ASSERT_EQ(names.keys().size(), 29);
  for (const std::string& ours : names.keys()) {
    const Weights layer = root / kTransformerPrefix / ours;
    const auto file = folder.write(ours, file_of(pair_of(names[ours].as<std::string>(), layer.shape("weight"))));
    EXPECT_THAT(open_lora(file, root, "it")->pairs(), testing::ElementsAre(testing::Key(layer.name())));
  }
}

// The hollow files have the published headers, which test_ltx_files.py pins.
TEST(LtxLora, ThePublishedOnesFitInFull) {
  const std::filesystem::path dev = test_model("hollow/ltx-2.5-dev");
  const Weights guided(open_safetensors(dev / "diffusion_models/ltx-2.5-22b-dev-transformer-bf16.safetensors"), kHost);
  const auto distilled = open_lora(dev / "loras/ltx-2.5-22b-distilled-lora-450-bf16.safetensors", guided, "it");
  EXPECT_EQ(distilled->pairs().size(), 1660);
  EXPECT_EQ(distilled->matched(), distilled->tensors());
  for (const auto& [layer, pair] : distilled->pairs()) EXPECT_EQ(pair.scale, 1) << layer;
  EXPECT_EQ(reference_scale(*distilled).space, 1);

  const auto control = open_lora(test_model("hollow/ltx-2.3") / kControlLora, checkpoint("hollow/ltx-2.3"), "it");
  EXPECT_EQ(control->matched(), 960);
  EXPECT_EQ(control->values(), 654'311'424 / 2);
  EXPECT_EQ(reference_scale(*control).space, 2);
  EXPECT_EQ(reference_scale(*control).time, 1);
}

TEST(LtxLora, APackedLayerIsMatchedByItsUnpackedShape) {
  const ScratchFolder folder;
  const Quantized packed = quantize(random_tensor({16, 128}, 1), 4);
  const std::string layer = "model.diffusion_model.transformer_blocks.0.ff.net.2";
  const Weights root = weights_of(
      {{layer + ".weight", packed.codes}, {layer + ".scales", packed.scales}, {layer + ".biases", packed.biases}});
  EXPECT_EQ(open_lora(folder.write("a", file_of(pair_of(layer, {16, 128}))), root, "it")->matched(), 2);
}

TEST(LtxLora, TheTextConnectorsAreCountedAsUnmatched) {
  const ScratchFolder folder;
  auto matrices = pair_of("diffusion_model.video_embeddings_connector.transformer_1d_blocks.0.attn1.to_q", {32, 32});
  matrices.merge(pair_of("diffusion_model.transformer_blocks.0.attn1.to_q", {32, 32}));
  const auto lora = open_lora(folder.write("a", file_of(matrices)), checkpoint(), "it");
  EXPECT_EQ(std::pair(lora->matched(), lora->tensors()), std::pair(2, 4));
}

TEST(LtxLora, AFileThatCannotBeUsedIsTheRequestsFault) {
  const ScratchFolder folder;
  const auto refusal = [&](const std::filesystem::path& file) {
    return error_from(ErrorCode::invalid_request, [&] { open_lora(file, checkpoint(), "mine.safetensors"); });
  };
  const auto matrices = pair_of("proj_out", {128, 32});
  const std::string whole = file_of(matrices);
  EXPECT_THAT(refusal(folder.write("a", whole.substr(0, whole.size() - 1))),
              AllOf(HasSubstr("mine.safetensors is cut short"), testing::Not(HasSubstr("kinevox pull"))));
  EXPECT_THAT(refusal(folder.path() / "absent"), HasSubstr("mine.safetensors is missing"));
  EXPECT_THAT(refusal(folder.write("b", file_of(matrices, R"("reference_downscale_factor":"0.5")"))),
              HasSubstr("reference_downscale_factor '0.5'"));
  EXPECT_THAT(refusal(test_model("hollow/ltx-2.3") / kControlLora), HasSubstr("where this model needs"));
}

}  // namespace
}  // namespace kinevox::ltx
