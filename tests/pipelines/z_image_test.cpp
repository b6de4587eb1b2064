// From a request to a file, on the tiny model.
#include <fcntl.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "base/files.h"
#include "media/photo.h"
#include "media/still_encoder.h"
#include "pipelines/z_image/photo.h"
#include "pipelines/z_image/pipeline.h"
#include "pipelines/z_image/prompt.h"
#include "support/parity.h"
#include "support/scratch.h"
#include "tensor/ops.h"

namespace kinevox::z_image {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using enum VideoPhase;

// As in tests/reference/z_image_parity.py.
const std::string kPrompt = "\nA red fox's 12 tracks, at the cafe\u0301 狐";

class ZImagePipeline : public testing::Test {
 protected:
  // The bytes of the file.
  std::string make(ImageRequest request, bool keep_warm = false) {
    if (request.prompt.empty()) request.prompt = "a fox";
    if (!request.size && !request.image) request.size = Size{32, 16};
    progress.clear();
    const auto note = [&](const VideoProgress& now) {
      progress.push_back(now);
      if (now.phase == cancel_at && now.done > 0) throw Error({.code = ErrorCode::cancelled});
    };
    const Descriptor file = open_file(output, O_WRONLY | O_CREAT | O_TRUNC);
    result = write_image({request, model, "out", keep_warm}, file.get(), {.progress = note}, warm);
    return read_file(output);
  }

  std::filesystem::path photo(const Picture& picture) const {
    return folder.write("photo.png", encode_still(picture, {.format = ImageFormat::png}));
  }

  // From 0 to 1.
  Tensor pixels() const {
    const Picture picture = read_photo(output);
    const std::vector<float> levels(picture.rgb.begin(), picture.rgb.end());
    return from_floats(levels, {picture.size.height, picture.size.width, 3}, kHost) * (1 / 255.0F);
  }

  std::vector<VideoPhase> phases() const {
    std::vector<VideoPhase> seen;
    for (const VideoProgress& now : progress) {
      if (seen.empty() || seen.back() != now.phase) seen.push_back(now.phase);
    }
    return seen;
  }

  const ScratchFolder folder;
  const std::filesystem::path output = folder.path() / "out";
  const ImageModel model{"tiny", test_model("z-image-turbo")};
  const Fixture reference{"z_image/images"};
  WarmModel warm;
  ImageResult result;
  std::vector<VideoProgress> progress;
  std::optional<VideoPhase> cancel_at;
};

TEST_F(ZImagePipeline, ThePromptGetsTheReferencesTokensAndSpecialOnesStayText) {
  const std::vector<int> ids = to_ints(reference["ids"]);
  EXPECT_EQ(tokenize(kPrompt, model.folder), ids);
  EXPECT_EQ(std::ranges::count(tokenize("<|im_start|>", model.folder), ids.front()), 2);
}

TEST_F(ZImagePipeline, APromptOverTheLimitIsRefusedByThePlan) {
  const std::size_t room = 512 - tokenize("", model.folder).size();  // Each digit is a token.
  EXPECT_NO_THROW(plan_request({{.prompt = std::string(room, '1')}, model}));
  const PlanImageOrder over{{.prompt = std::string(room + 1, '1')}, model};
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { plan_request(over); }), HasSubstr("513 tokens"));
}

TEST_F(ZImagePipeline, APngIsTheReferencesImageToTheNearestLevel) {
  constexpr double kRounding = 0.55 / 255;
  make({.prompt = kPrompt, .size = Size{80, 48}, .seed = 7});
  EXPECT_TRUE(is_close(pixels(), reference["from_text"], kRounding));
  make({.prompt = kPrompt,
        .image = photo({{80, 48}, to_bytes(reference["photo"])}),
        .strength = 0.5,
        .steps = 7,
        .seed = 7});
  EXPECT_TRUE(is_close(pixels(), reference["from_photo"], kRounding));
}

TEST_F(ZImagePipeline, APhotoOffTheGridKeepsItsSize) {
  for (const Size size : {Size{37, 21}, {1, 1}}) {
    make({.image = photo({size, std::vector<std::uint8_t>(3 * size.width * size.height, 90)}), .steps = 2});
    EXPECT_EQ(read_photo(output).size, size);
    EXPECT_EQ(result.planned.size, size);
  }
}

TEST_F(ZImagePipeline, APhotoIsPaddedExactlyAndCroppedToAnotherShape) {
  Picture thirds{.size = {51, 17}};
  for (int i = 0; i < 51 * 17; ++i)
    thirds.rgb.insert(thirds.rgb.end(), 3, static_cast<std::uint8_t>(i % 51 / 17 * 100));
  EXPECT_EQ(from_canvas(to_canvas(thirds, thirds.size), thirds.size).rgb, thirds.rgb);
  EXPECT_THAT(from_canvas(to_canvas(thirds, {32, 32}), {32, 32}).rgb,
              testing::Each(testing::AllOf(testing::Ge(99), testing::Le(101))));
}

TEST_F(ZImagePipeline, EachFormatCarriesTheRecipeUnlessAskedNotTo) {
  for (const auto& [format, mark] :
       {std::pair{ImageFormat::png, "PNG"}, {ImageFormat::jpeg, "\xFF\xD8"}, {ImageFormat::webp, "WEBP"}}) {
    const std::string file = make({.steps = 1, .format = format});
    EXPECT_THAT(file.substr(0, 12), HasSubstr(mark));
    EXPECT_THAT(file, HasSubstr("adobe"));  // In the name of XMP.
    EXPECT_THAT(make({.steps = 1, .format = format, .metadata = false}), testing::Not(HasSubstr("adobe")));
  }
  EXPECT_THAT(make({.steps = 1, .seed = 987654321, .format = ImageFormat::jpeg}),
              testing::AllOf(HasSubstr("a fox"), HasSubstr("987654321")));
}

TEST_F(ZImagePipeline, ProgressRisesThroughThePhasesToOne) {
  make({.image = photo({{80, 48}, to_bytes(reference["photo"])})});
  EXPECT_THAT(phases(), ElementsAre(encoding_prompt, encoding_images, loading, denoising, writing));
  EXPECT_TRUE(std::ranges::is_sorted(progress, {}, &VideoProgress::fraction));
  EXPECT_EQ(progress.front().fraction, 0);
  EXPECT_EQ(progress.back().fraction, 1);
  for (std::size_t i = 1; i < progress.size(); ++i) {
    if (progress[i].phase != progress[i - 1].phase) {
      EXPECT_EQ(progress[i - 1].done, progress[i - 1].total);
    }
    if (progress[i].phase == denoising) {
      EXPECT_EQ(progress[i].total, 5);
    }
  }
}

TEST_F(ZImagePipeline, WhatIsKeptWarmIsNotLoadedAgainAndChangesNothing) {
  const std::string cold = make({.steps = 2});
  EXPECT_FALSE(warm.parts.transformer);
  make({.prompt = "a lake", .steps = 1}, /*keep_warm=*/true);
  const auto encoder = warm.parts.prompt_encoder;
  ASSERT_TRUE(encoder);
  EXPECT_EQ(make({.steps = 2}, /*keep_warm=*/true), cold);
  EXPECT_THAT(phases(), ElementsAre(encoding_prompt, denoising, writing));
  EXPECT_EQ(warm.parts.prompt_encoder, encoder);
  EXPECT_NE(make({.steps = 2, .seed = 1}, /*keep_warm=*/true), cold);
  EXPECT_THAT(phases(), ElementsAre(denoising, writing));
  make({.steps = 1});
  EXPECT_FALSE(warm.parts.transformer || warm.parts.prompt_encoder);
}

TEST_F(ZImagePipeline, ACancelInAnyPhaseWritesNothingAndSpoilsNothing) {
  const std::string whole = make({.steps = 2});
  for (const VideoPhase phase : {encoding_prompt, loading, denoising, writing}) {
    warm = {};
    cancel_at = phase;
    error_from(ErrorCode::cancelled, [&] { make({.steps = 2}, /*keep_warm=*/true); });
    EXPECT_EQ(read_file(output), "");
    cancel_at.reset();
    EXPECT_EQ(make({.steps = 2}, /*keep_warm=*/true), whole);
  }
}

TEST_F(ZImagePipeline, AModelThatIsNotOnDiskIsPlannedFromItsPublishedSizes) {
  const PlannedImage planned = plan_request(
      {{.prompt = "a fox", .device = Device{.kind = Device::Kind::cuda}}, {"z-image-turbo"}, std::int64_t{8} << 30});
  EXPECT_EQ(planned.size, (Size{1024, 1024}));
  EXPECT_EQ(planned.plan.blocks, 30);
  EXPECT_LT(planned.plan.resident_blocks, 30);
}

}  // namespace
}  // namespace kinevox::z_image
