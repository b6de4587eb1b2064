// Both whole pipelines against Lightricks' DistilledPipeline, whose outputs tests/reference/ltx_clips.py stored.
#include "models/ltx/clip.h"

#include <gmock/gmock.h>

#include <cmath>
#include <map>

#include "models/gemma/test_model.h"
#include "models/ltx/clip_support.h"
#include "models/ltx/text/prompt_encoder.h"
#include "support/checkpoint.h"

namespace kinevox::ltx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// Float32 on both sides, through the text encoder, eleven steps and the decoders.
constexpr double kTolerance = 2e-4;

constexpr ClipShape kShape = {.frames = 17, .height = 128, .width = 192, .fps = kFps};

// For tests that compare with nothing.
constexpr ClipShape kSmallShape = {.frames = 9, .height = 64, .width = 128, .fps = 50};

Both<Tensor> encode_text(const std::string& version, const std::vector<int>& ids, Device device) {
  const gemma::TestGemma gemma("ltx-" + version);
  const TextModel model = {open_model(version, device).transformer, gemma.weights(device), gemma.config()};
  return PromptEncoder(model, {})(ids);
}

class LtxPipeline : public testing::TestWithParam<std::tuple<Device, std::string>> {
 protected:
  Clip check(const std::string& name, const std::vector<ClipImage>& images, const Residency& residency) const {
    Clip clip = make(load_in_turn(open_model(version_, device_), residency),
                     {.shape = kShape,
                      .text = encode_text(version_, to_ints(reference_[version_ + ".ids"]), device_),
                      .images = images,
                      .noise = pooled_noise(reference_["pool"])});
    EXPECT_EQ(clip.frames.shape(), (Shape{kShape.frames, kShape.height, kShape.width, 3}));
    EXPECT_TRUE(
        is_close(every(101, colours_of(clip.frames)), reference_[version_ + "." + name + ".frames"], kTolerance));
    EXPECT_TRUE(is_close(every(7, clip.sound), reference_[version_ + "." + name + ".sound"], kTolerance));
    return clip;
  }

  Device device_ = std::get<0>(GetParam());
  std::string version_ = std::get<1>(GetParam());
  Fixture reference_{"ltx/clips"};
};

INSTANTIATE_TEST_SUITE_P(Ltx, LtxPipeline,
                         testing::Combine(testing::ValuesIn(available_devices()), testing::Values("2.3", "2.5")));

TEST_P(LtxPipeline, MatchesFromAPrompt) {
  using enum ClipPhase;
  EXPECT_THAT(check("plain", {}, {}).phases,
              ElementsAre(first_stage, upscaling, second_stage, decoding_sound, decoding_frames));
}

TEST_P(LtxPipeline, MatchesWithImagesAndStreamedBlocks) {
  const Tensor pool = reference_["pool"];
  const Clip clip = check("images", {pooled_image(pool, kShape, 3, 0, 0.9F), pooled_image(pool, kShape, 5, 11, 0.6F)},
                          {.resident = 1});
  EXPECT_EQ(clip.phases.front(), ClipPhase::encoding_images);
}

ClipJob small_job() {
  return {.shape = kSmallShape,
          .text = {random_tensor({8, 32}, 1), random_tensor({8, 16}, 2)},
          .images = {{.half_size = zeros({1, 32, 64, 3}, kHost), .full_size = zeros({1, 64, 128, 3}, kHost)}},
          .noise = noise_from(Random(3))};
}

// The same file with NaN throughout one tensor.
Weights poisoned(const Weights& file, const std::string& name) {
  std::map<std::string, Tensor> tensors;
  for (const std::string& other : file.source().names()) tensors[other] = file.source().read(other);
  tensors.at(name) = tensors.at(name) * NAN;
  return weights_of(tensors);
}

TEST(LtxClip, ValuesThatAreNotFiniteNameTheirStage) {
  const auto expect_named = [](Weights PartFiles::*file, const std::string& tensor, const std::string& stage) {
    PartFiles files = open_model("2.5", kHost);
    files.*file = poisoned(files.*file, tensor);
    EXPECT_THAT([&] { make(load_in_turn(files), small_job()); }, ThrowsMessage<Error>(HasSubstr(stage)));
  };
  expect_named(&PartFiles::video_vae, "encoder.conv_out.conv.bias", "the image encoder");
  expect_named(&PartFiles::transformer, "model.diffusion_model.proj_out.bias", "step 1 of the first stage");
  expect_named(&PartFiles::upscaler, "final_conv.bias", "the latent upscaler");
  expect_named(&PartFiles::video_vae, "decoder.conv_out.conv.bias", "the video decoder");

  ClipJob job = small_job();
  job.text.audio = job.text.audio * INFINITY;
  EXPECT_THAT([&] { make(load_in_turn(open_model("2.5", kHost)), job); },
              ThrowsMessage<Error>(HasSubstr("the text encoder")));
}

TEST(LtxClip, ABadSoundtrackDoesNotCostThePicture) {
  PartFiles files = open_model("2.5", kHost);
  const Clip good = make(load_in_turn(files), small_job());
  files.audio = poisoned(files.audio, "vocoder.bwe_generator.conv_pre.bias");
  const Clip silent = make(load_in_turn(files), small_job());
  EXPECT_FALSE(silent.sound);
  EXPECT_THAT(silent.sound_failure, HasSubstr("the vocoder"));
  EXPECT_TRUE(is_close(silent.frames, good.frames, 0));
}

TEST(LtxClip, Bf16StaysNearFloat32) {
  for (const Device device : available_devices()) {
    const Clip exact = make(load_in_turn(open_model("2.5", device)), small_job());
    const Clip rounded = make(load_in_turn(open_model("2.5", device, DType::bf16)), small_job());
    EXPECT_EQ(rounded.frames.dtype(), DType::bf16);
    EXPECT_TRUE(is_close(cast(rounded.frames, DType::f32), exact.frames, 0.1));
    EXPECT_TRUE(is_close(rounded.sound, exact.sound, 0.1));
  }
}

TEST(LtxClip, TilesChangeOnlyThePixels) {
  const Parts parts = load_in_turn(open_model("2.5", kHost));
  ClipJob job = small_job();
  job.tiling = Tiling{.width = {.size = 96, .overlap = 32}};
  const Clip tiled = make(parts, job);
  const Clip whole = make(parts, small_job());
  EXPECT_EQ(tiled.frames.shape(), whole.frames.shape());
  EXPECT_FALSE(is_close(tiled.frames, whole.frames, 1e-3));
  EXPECT_TRUE(is_close(tiled.sound, whole.sound, 0));
}

TEST(LtxClip, TheTransformerIsGoneBeforeDecodingUnlessItIsKept) {
  const Parts in_turn = load_in_turn(open_model("2.5", kHost));
  std::weak_ptr<const Transformer> transformer;
  int loads = 0;
  std::vector<bool> held_while_decoding;
  Parts parts = in_turn;
  parts.transformer = [&] {
    ++loads;
    auto loaded = in_turn.transformer();
    transformer = loaded;
    return loaded;
  };
  parts.audio_decoder = [&] {
    held_while_decoding.push_back(!transformer.expired());
    return in_turn.audio_decoder();
  };
  const Clip first = make(parts, small_job());

  parts.transformer = kept(parts.transformer);
  make(parts, small_job());
  EXPECT_TRUE(is_close(make(parts, small_job()).frames, first.frames, 0));
  EXPECT_THAT(held_while_decoding, ElementsAre(false, true, true));
  EXPECT_EQ(loads, 2);
}

}  // namespace
}  // namespace kinevox::ltx
