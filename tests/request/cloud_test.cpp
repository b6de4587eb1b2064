#include "request/cloud.h"

#include <gmock/gmock.h>

#include "request/enhance_plan.h"
#include "support/constants.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Change = std::function<void(VideoRequest&)>;

VideoRequest for_cloud(const Change& change) {
  VideoRequest request{.prompt = "a fox", .engine = kCloud};
  change(request);
  return request;
}

// Empty if the request is taken.
std::string field_at_fault(const Change& change) {
  try {
    validate(for_cloud(change));
    return "";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::invalid_request);
    return error.details().field;
  }
}

TEST(Cloud, OffersThePublishedLengths) {
  using enum CloudModel::Grid;
  EXPECT_THAT(cloud_seconds(full, 1080, 25), ElementsAre(2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 18, 20));
  EXPECT_THAT(cloud_seconds(full, 1080, 48), ElementsAre(2, 3, 4, 5, 6, 8, 10));
  EXPECT_EQ(cloud_seconds(full, 1440, 24).back(), 10);
  EXPECT_EQ(cloud_seconds(short_clips, 720, 24).back(), 10);
  EXPECT_EQ(cloud_seconds(small_short_clips, 1080, 50).back(), 10);
  EXPECT_TRUE(cloud_seconds(small_short_clips, 1080, 48).empty());
  EXPECT_TRUE(cloud_seconds(small_short_clips, 1440, 24).empty());
  EXPECT_TRUE(cloud_seconds(full, 540, 24).empty());
}

TEST(Cloud, TakesProUnaskedOnlyForWhatFastCannotDo) {
  EXPECT_EQ(resolve_for_cloud(for_cloud([](auto&) {})).model->id, "ltx-2-3-fast");
  EXPECT_EQ(resolve_for_cloud(for_cloud([](auto& r) { r.audio = "a.wav"; })).model->id, "ltx-2-3-pro");
  EXPECT_EQ(field_at_fault([](auto& r) { r.camera_motion = "static"; }), "camera_motion");
}

TEST(Cloud, RefusesByNameWhatItCannotHonour) {
  const std::vector<std::pair<std::string, Change>> cases = {
      {"",
       [](auto& r) {
         r.size = Size{1440, 2560};
       }},
      {"",
       [](auto& r) {
         r.prompt = "", r.retake = Retake{"a.mp4", 0.3, 2.3};
       }},
      {"prompt", [](auto& r) { r.prompt = ""; }},
      {"model", [](auto& r) { r.model = "ltx-2.3-dev"; }},
      {"model", [](auto& r) { r.model = "ltx-2.3", r.audio = "a.wav"; }},
      {"model", [](auto& r) { r.model = "ltx-2.5-pro", r.extension = Extension{"a.mp4"}; }},
      {"engine",
       [](auto& r) {
         r.bridge = Bridge{"a.mp4", "b.mp4"};
       }},
      {"lora", [](auto& r) { r.loras = {Lora{"a"}}; }},
      {"control", [](auto& r) { r.control = Control{"a.mp4"}; }},
      {"negative_prompt", [](auto& r) { r.guidance.negative_prompt = "blur"; }},
      {"frames", [](auto& r) { r.frames = 121; }},
      {"enhance", [](auto& r) { r.enhance = true; }},
      {"device", [](auto& r) { r.device = kHost; }},
      {"image",
       [](auto& r) {
         r.images = {ConditioningImage{"a.png", -1}};
       }},
      {"image",
       [](auto& r) {
         r.images = {ConditioningImage{"a.png", 0, 0.5}};
       }},
      {"size",
       [](auto& r) {
         r.size = Size{1280, 704};
       }},
      {"resolution", [](auto& r) { r.resolution = 540; }},
      {"resolution", [](auto& r) { r.model = "ltx-2.5-pro", r.resolution = 2160; }},
      {"resolution", [](auto& r) { r.resolution = 720, r.extension = Extension{"a.mp4"}; }},
      {"aspect",
       [](auto& r) {
         r.aspect = Fraction{1, 1};
       }},
      {"fps",
       [](auto& r) {
         r.fps = Fraction{25, 2};
       }},
      {"fps", [](auto& r) { r.fps = kDefaultFps, r.audio = "a.wav"; }},
      {"seconds", [](auto& r) { r.seconds = 5.5; }},
      {"seconds", [](auto& r) { r.seconds = 12, r.resolution = 2160; }},
      {"seconds", [](auto& r) { r.predict_seconds = true; }},
      {"seconds", [](auto& r) { r.seconds = 21, r.extension = Extension{"a.mp4"}; }},
      {"end",
       [](auto& r) {
         r.retake = Retake{"a.mp4", 1, 2.9};
       }},
      {"no_sound", [](auto& r) { r.sound = false, r.audio = "a.wav"; }},
      {"camera_motion", [](auto& r) { r.model = "ltx-2.3-pro", r.camera_motion = "pan"; }},
  };
  for (std::size_t i = 0; i < cases.size(); ++i) EXPECT_EQ(field_at_fault(cases[i].second), cases[i].first) << i;
}

TEST(EnhancerPlan, KeepsAsManyLayersAsFit) {
  const auto plan = [](std::int64_t gibibytes, VideoQuantization held = VideoQuantization::none) {
    const VideoMemory gpu{{.kind = Device::Kind::cuda}, gibibytes * kGiB, 64 * kGiB};
    return plan_enhancer({48, 3840, 15360, 16, 8, 256, 262208, 700, 512, held}, gpu);
  };
  EXPECT_EQ(plan(31).resident_blocks, 48);
  EXPECT_GT(plan(31).peak_bytes, 23'500'000'000);  // The language model's weights.
  EXPECT_LT(plan(15).resident_blocks, 30);
  EXPECT_LE(plan(15).peak_bytes, 15 * kGiB);
  EXPECT_TRUE(plan(15).pinned);
  EXPECT_EQ(plan(11, VideoQuantization::four_bits).resident_blocks, 48);
  EXPECT_GT(plan(31, VideoQuantization::q4_k).peak_bytes,  // Its head is widened for each token.
            plan(31, VideoQuantization::four_bits).peak_bytes);
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { plan(2); }), HasSubstr("2.00 GiB is available"));
}

}  // namespace
}  // namespace kinevox
