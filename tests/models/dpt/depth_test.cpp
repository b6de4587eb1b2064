// Against transformers' DPTForDepthEstimation, whose results tests/reference/ltx_control.py stored.
#include "models/dpt/depth_model.h"
#include "models/ltx/autoencoder_support.h"
#include "support/scratch.h"
#include "weights/torch_file.h"

namespace kinevox::dpt {
namespace {

using testing::HasSubstr;

DepthConfig config_in(const std::filesystem::path& folder) {
  return parse_config(Config::load(folder / "config.json"), Config::load(folder / "preprocessor_config.json"));
}

DepthModel tiny_model(Device device, const DepthConfig& config = config_in(test_model("dpt"))) {
  return {Weights(open_torch_file(test_model("dpt") / "pytorch_model.bin"), device), config};
}

// The fixture has the network's inputs as bytes.
Tensor normalized(const Tensor& bytes) { return cast(bytes, DType::f32) * (2.0F / 255) + -1; }

TEST(Dpt, TheNetworkMatchesTheReference) {
  for (const Device device : available_devices()) {
    const Fixture reference("ltx/control", device);
    EXPECT_TRUE(is_close(tiny_model(device).predict(normalized(reference["input"])), reference["square"], 2e-5));
  }
}

// torchvision resizes with weights in fixed point, so a few bytes are off by one.
TEST(Dpt, PreparesAPictureAsTheImageProcessorDoes) {
  for (const Device device : available_devices()) {
    const Fixture reference("ltx/control", device);
    DepthConfig config = config_in(test_model("dpt"));
    for (const std::string name : {"input", "bicubic_input"}) {
      const Tensor input = tiny_model(device, config).prepare(reference["frame"]);
      const Tensor levels = abs(input - normalized(reference[name])) * 127.5F;
      EXPECT_THAT(to_floats(levels), testing::Each(testing::Lt(1.01))) << name;
      EXPECT_LT(to_floats(mean(reshape(levels, {-1}), 0))[0], 0.02) << name;
      config.resampling = Resampling::smooth_bicubic;
    }
  }
}

TEST(Dpt, ResizesDepthAsTheReferenceDoes) {
  for (const Device device : available_devices()) {
    const Fixture reference("ltx/control", device);
    const Tensor depth = resize(reference["square"], 50, 101, Resampling::bilinear);
    EXPECT_TRUE(is_close(reshape(depth, {50, 101}), reference["depth"], 1e-5));
  }
}

// The reference script holds the hollow file's layout to transformers' own for this config.
TEST(Dpt, AtFullSizeSkipsOnlyWhatTheReferenceNeverUses) {
  const std::filesystem::path folder = test_model("hollow/ltx-2.3/dpt-hybrid-midas");
  const auto file = std::make_shared<ltx::EditedFile>(folder / "model.safetensors");
  const DepthModel model({file, kHost}, config_in(folder));
  EXPECT_THAT(file->unread(""), testing::AllOf(testing::SizeIs(6),
                                               testing::Each(testing::AnyOf(HasSubstr("dpt.layernorm."),
                                                                            HasSubstr("layers.0.residual_layer1.")))));
}

TEST(Dpt, AnotherFormIsRefused) {
  const auto refusal = [](const std::string& model, const std::string& preprocessor) {
    const auto backbone = R"(, "backbone_config": {"layer_type": "bottleneck", "global_padding": "same"}})";
    return error_from(ErrorCode::bad_model, [&] {
      parse_config(Config::parse("{" + model + backbone, "config"), Config::parse(preprocessor, "preprocessor"));
    });
  };
  EXPECT_THAT(refusal(R"("is_hybrid": false)", "{}"), HasSubstr("only DPT-Hybrid"));
  EXPECT_THAT(refusal(R"("is_hybrid": true, "image_size": 400)", "{}"), HasSubstr("image_size"));
  EXPECT_THAT(refusal(R"("is_hybrid": true, "num_hidden_layers": 9)", "{}"), HasSubstr("backbone_out_indices"));
  EXPECT_THAT(refusal(R"("is_hybrid": true)", R"({"resample": 1})"), HasSubstr("resample"));
}

}  // namespace
}  // namespace kinevox::dpt
