// The loader against the published layout, which test_z_image_files.py pins, and against damaged files.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <map>

#include "base/files.h"
#include "models/z_image/autoencoder.h"
#include "models/z_image/image.h"
#include "models/z_image/prompt_encoder.h"
#include "models/z_image/transformer.h"
#include "support/parity.h"
#include "support/recorder.h"
#include "support/scratch.h"
#include "weights/in_memory.h"

namespace kinevox::z_image {
namespace {

namespace fs = std::filesystem;

using testing::HasSubstr;
using Tensors = std::map<std::string, Tensor>;

// The error of making an image, when `change` has been applied to the tensors of each file.
std::string error_with(ErrorCode code, const std::function<void(Tensors&)>& change) {
  const auto open = [&](const fs::path& file) {
    const auto source = open_safetensors(file);
    Tensors tensors;
    for (const std::string& name : source->names()) tensors.emplace(name, source->read(name));
    change(tensors);
    return in_memory(file.string(), tensors);
  };
  return error_from(code, [&] {
    WarmParts warm;
    make_image(open_checkpoint(test_model("z-image-turbo"), kHost, open),
               {.ids = {1, 2}, .size = {16, 16}, .steps = 1, .picture = zeros({16, 16, 3}, kHost)}, warm,
               [](const VideoProgress&) {});
  });
}

TEST(ZImageCheckpoint, EveryPublishedTensorIsReadButTheTextEncodersLastLayer) {
  std::vector<std::shared_ptr<Recorder>> files;
  const Checkpoint checkpoint = open_checkpoint(test_model("hollow/z-image-turbo"), kHost, [&](const fs::path& file) {
    return files.emplace_back(std::make_shared<Recorder>(file));
  });
  const Tick quiet = [] {};
  const PromptEncoder prompt_encoder(checkpoint, {}, quiet);
  const Transformer transformer(checkpoint.transformer, {}, quiet);
  const ImageEncoder encoder(checkpoint.autoencoder);
  const ImageDecoder decoder(checkpoint.autoencoder);
  std::vector<std::string> unread;
  for (const auto& file : files) unread.insert(unread.end(), file->unread().begin(), file->unread().end());
  EXPECT_THAT(unread, testing::SizeIs(12));
  EXPECT_THAT(unread, testing::Each(testing::AnyOf(testing::StartsWith("model.layers.35."), "model.norm.weight")));
}

TEST(ZImageCheckpoint, APlanWithNoWeightsHasThePublishedSizes) {
  EXPECT_TRUE(measure_costs(open_checkpoint(test_model("hollow/z-image-turbo"), kHost)) == ImageCosts());
}

TEST(ZImageCheckpoint, ValuesThatAreNotFiniteAreBlamedOnTheirStage) {
  for (const auto& damage :
       std::map<std::string, std::string>{{"model.layers.1.mlp.up_proj.weight", "the text encoder"},
                                          {"cap_pad_token", "layers for the prompt"},
                                          {"encoder.conv_out.bias", "the image encoder"},
                                          {"layers.3.ffn_norm2.weight", "step 1 of the denoising"},
                                          {"decoder.conv_in.bias", "the image decoder"}}) {
    const auto spoil = [&](Tensors& tensors) {
      if (tensors.contains(damage.first)) tensors[damage.first] = tensors[damage.first] * NAN;
    };
    EXPECT_THAT(error_with(ErrorCode::generation_failed, spoil), HasSubstr(damage.second));
  }
}

TEST(ZImageCheckpoint, AMissingTensorOrAQuantisedFileIsRefusedByName) {
  const std::string name = "layers.4.attention.to_k.weight";
  EXPECT_THAT(error_with(ErrorCode::bad_model, [&](Tensors& tensors) { tensors.erase(name); }), HasSubstr(name));
  const auto add_scale = [&](Tensors& tensors) { tensors[name + "_scale"] = zeros({1}, kHost); };
  EXPECT_THAT(error_with(ErrorCode::bad_model, add_scale), HasSubstr("quantised"));
}

TEST(ZImageCheckpoint, ASettingThatCannotBeFollowedIsRefusedByName) {
  struct Change {
    std::string file, key, value;
  };
  for (const auto& [file, key, value] : {Change{"scheduler/scheduler_config.json", "use_dynamic_shifting", "true"},
                                         {"transformer/config.json", "axes_dims", "[8, 12, 14]"},
                                         {"transformer/config.json", "cap_feat_dim", "64"},
                                         {"text_encoder/config.json", "model_type", R"("qwen2")"},
                                         {"vae/config.json", "use_quant_conv", "true"}}) {
    const ScratchFolder folder;
    fs::copy(test_model("z-image-turbo"), folder.path(), fs::copy_options::recursive);
    std::string json = read_file(folder.path() / file);
    folder.write(file,
                 json.insert(json.rfind('}'), fmt::format(R"(, "{}": {})", key, value)));  // The last of two counts.
    EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { open_checkpoint(folder.path(), kHost); }), HasSubstr(key));
  }
}

}  // namespace
}  // namespace kinevox::z_image
