#include "request/video.h"

#include <gmock/gmock.h>

#include <cmath>
#include <sstream>

#include "request/video_plan.h"
#include "request/video_words.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::HasSubstr;

constexpr std::int64_t kGiB = 1 << 30;
constexpr Device kGpu{.kind = Device::Kind::cuda};
constexpr VideoFormat k540p{896, 512, 121, {24, 1}};
constexpr VideoFormat k720p{1280, 704, 121, {24, 1}};

Size size_of(const VideoRequest& request, std::optional<Size> photo = std::nullopt) {
  const VideoFormat format = resolve_format(request, photo);
  return {format.width, format.height};
}

std::string refusal_of(VideoRequest request) {
  request.prompt = "a fox";
  return error_from(ErrorCode::invalid_request, [&] {
    validate(request);
    resolve_format(request, std::nullopt);
  });
}

TEST(VideoFormat, FollowsTheResolutionTheAspectAndThePhoto) {
  EXPECT_EQ(resolve_format({}, std::nullopt), k540p);
  EXPECT_EQ(size_of({.aspect = Fraction{9, 16}}), (Size{512, 896}));
  EXPECT_EQ(size_of({.resolution = 720}), (Size{1280, 704}));
  EXPECT_EQ(size_of({.resolution = 1080}), (Size{1920, 1088}));
  EXPECT_EQ(size_of({}, Size{1080, 1920}), (Size{512, 896}));
  EXPECT_EQ(size_of({}, Size{4000, 3000}), (Size{768, 576}));
  EXPECT_EQ(size_of({}, Size{500, 500}), (Size{704, 704}));
  EXPECT_EQ(size_of({}, Size{9000, 10}), (Size{1280, 320}));
  EXPECT_EQ(size_of({.aspect = Fraction{16, 9}}, Size{1080, 1920}), (Size{896, 512}));
  EXPECT_EQ(size_of({.size = Size{128, 64}}, Size{1080, 1920}), (Size{128, 64}));
}

TEST(VideoFormat, PutsSecondsOnTheGridOfFrames) {
  EXPECT_EQ(resolve_format({.seconds = 10}, {}).frames, 241);
  EXPECT_EQ(resolve_format({.seconds = 0.1}, {}).frames, 9);
  EXPECT_EQ(resolve_format({.seconds = 5, .fps = {30000, 1001}}, {}).frames, 153);
  const VideoRequest predicted{.predict_seconds = true};
  EXPECT_EQ(resolve_format(predicted, {}, 5.3).frames, 121);
  EXPECT_EQ(resolve_format(predicted, {}, 0.2).frames, 25);
  EXPECT_EQ(resolve_format(predicted, {}, 99).frames, 473);
  EXPECT_EQ(resolve_format(predicted, {}).frames, 473);
}

TEST(VideoRequest, IsRefusedWithTheNearestValidValues) {
  EXPECT_THAT(refusal_of({.size = Size{960, 540}}), HasSubstr("Use 960x512 or 960x576."));
  EXPECT_THAT(refusal_of({.size = Size{10, 10}}), HasSubstr("Use 64x64."));
  EXPECT_THAT(refusal_of({.frames = 120}), HasSubstr("Use 113 or 121."));
  EXPECT_THAT(refusal_of({.resolution = 480}), HasSubstr("540p"));
  EXPECT_THAT(refusal_of({.resolution = 720, .size = Size{64, 64}}), HasSubstr("one or the others"));
  EXPECT_THAT(refusal_of({.seconds = 2, .frames = 9}), HasSubstr("Give one"));
  EXPECT_THAT(refusal_of({.seconds = NAN}), HasSubstr("out of range"));
  EXPECT_THAT(refusal_of({.images = {{"a.png", 121}}}), HasSubstr("from 0 to 120"));
  EXPECT_THAT(refusal_of({.images = {{"a.png", 120}, {"b.png", -1}}}), HasSubstr("Two images"));
  EXPECT_THAT(refusal_of({.images = {{"a.png", 0, 1.5}}}), HasSubstr("strength"));
}

TEST(VideoWords, AreReadAsPeopleWriteThem) {
  EXPECT_EQ(parse_fps("29.97"), (Fraction{30000, 1001}));
  EXPECT_EQ(parse_fps("24000/1001"), (Fraction{24000, 1001}));
  EXPECT_EQ(parse_fps("12.5"), (Fraction{25, 2}));
  EXPECT_EQ(parse_aspect("2.39:1"), (Fraction{239, 100}));
  EXPECT_EQ(parse_memory_limit("12GiB"), 12 * kGiB);
  EXPECT_EQ(parse_memory_limit("12"), 12 * kGiB);
  EXPECT_EQ(parse_memory_limit("1.5 GB"), 1'500'000'000);
  EXPECT_EQ(parse_image("a@b.png@last:0.5"), (ConditioningImage{"a@b.png", -1, 0.5}));
  EXPECT_EQ(parse_image("icon@2x.png"), (ConditioningImage{"icon@2x.png", 0, 1}));
  for (const char* text : {"", "0", "24/0", "nan", "1e99", "24fps"}) {
    EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { parse_fps(text); }), HasSubstr("30000/1001"));
  }
}

VideoPlan plan_on_gpu(const VideoFormat& format, std::int64_t free, std::int64_t host,
                      std::optional<std::int64_t> limit = {}) {
  return plan_video(format, 0, {}, {kGpu, free * kGiB, host * kGiB, limit});
}

TEST(VideoPlan, KeepsAsManyBlocksResidentAsFit) {
  const VideoPlan large = plan_on_gpu(k540p, 78, 64);
  EXPECT_EQ(large.resident_blocks, 48);
  EXPECT_EQ(large.tile_size, 0);
  EXPECT_FALSE(large.pinned);

  const VideoPlan limited = plan_on_gpu(k540p, 78, 64, 12 * kGiB);
  EXPECT_GT(limited.resident_blocks, 0);
  EXPECT_LT(limited.resident_blocks, 16);
  EXPECT_TRUE(limited.pinned);
  EXPECT_LT(limited.peak_bytes, 12 * kGiB);
  EXPECT_GT(limited.peak_bytes, 10 * kGiB);

  EXPECT_EQ(plan_on_gpu(k540p, 12, 16).pinned_bytes, 13 * kGiB);
  EXPECT_FALSE(plan_on_gpu(k540p, 12, 4).pinned);
}

TEST(VideoPlan, KeepsTheTransformerOnlyIfEveryTurnFitsBesideIt) {
  const auto warm_plan = [](const VideoFormat& format, std::int64_t free) {
    return plan_video(format, 0, {}, {.device = kGpu, .free_bytes = free * kGiB, .keep_warm = true});
  };
  const VideoFormat full_hd{1920, 1088, 121, {24, 1}};
  const VideoPlan roomy = warm_plan(full_hd, 79);
  EXPECT_GT(roomy.kept_bytes, 35 * kGiB);
  EXPECT_LE(roomy.peak_bytes, roomy.available_bytes);
  const VideoPlan tight = warm_plan(full_hd, 42);
  EXPECT_EQ(tight.resident_blocks, tight.blocks);
  EXPECT_EQ(tight.kept_bytes, 0);
}

TEST(VideoPlan, TilesOnlyWhenWholeFramesDoNotFit) {
  const VideoFormat large{3840, 2176, 9, {24, 1}};
  EXPECT_EQ(plan_on_gpu(large, 12, 64).tile_size, 0);
  EXPECT_GT(plan_on_gpu(large, 5, 64).tile_size, 0);
}

TEST(VideoPlan, RefusesWhatCannotFitWithASizeThatDoes) {
  VideoFormat format{1920, 1088, 481, {24, 1}};
  const std::string message = error_from(ErrorCode::invalid_request, [&] { plan_on_gpu(format, 6, 64); });
  std::istringstream advice(message.substr(message.find("available.")));  // "available. WxH with N frames"
  std::string word;
  char by = 0;
  ASSERT_TRUE(advice >> word >> format.width >> by >> format.height >> word >> format.frames) << message;
  EXPECT_LE(plan_on_gpu(format, 6, 64).peak_bytes, 6 * kGiB);
  validate({.prompt = "a fox", .size = Size{format.width, format.height}, .frames = format.frames});
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { plan_on_gpu(k540p, 1, 64); }),
              HasSubstr("No size would fit"));
}

// Other programs hold `busy` GiB. Metal recommends two thirds of a small Mac's memory, and three quarters of another's.
VideoMemory mac(std::int64_t gib, std::int64_t busy = 4) {
  const std::int64_t working_set = gib <= 32 ? gib * kGiB * 2 / 3 : gib * kGiB * 3 / 4;
  const std::int64_t free = (gib - busy) * kGiB;
  return {.device = kMetal,
          .free_bytes = std::min(free, working_set),
          .free_host_bytes = free,
          .working_set_bytes = working_set};
}

TEST(VideoPlan, StreamsOnASmallMacAndHoldsEveryBlockOnALargeOne) {
  for (const VideoFormat& format : {k540p, k720p}) {
    int fewer = -1;
    for (const int gib : {16, 24, 36, 64, 128}) {
      SCOPED_TRACE(testing::Message() << gib << " GiB, " << format.height << " rows");
      const VideoMemory memory = mac(gib);
      const VideoPlan plan = plan_video(format, 1, {}, memory);
      EXPECT_FALSE(plan.pinned);
      EXPECT_EQ(plan.pinned_bytes, 0);
      EXPECT_EQ(plan.tile_size, 0);
      EXPECT_EQ(plan.available_bytes, memory.working_set_bytes);
      EXPECT_LE(plan.peak_bytes, std::min(memory.free_bytes, memory.free_host_bytes * 3 / 4));
      EXPECT_EQ(plan.resident_blocks == plan.blocks, gib >= 64);
      if (gib <= 64) {
        EXPECT_GT(plan.resident_blocks, fewer);
      }
      fewer = plan.resident_blocks;
    }
  }
}

TEST(VideoPlan, TakesTheLeastOnABusyMacAndDoesNotRefuse) {
  const VideoPlan plan = plan_video(k720p, 0, {}, mac(16, /*busy=*/13));
  EXPECT_EQ(plan.resident_blocks, 0);
  EXPECT_GT(plan.tile_size, 0);
  EXPECT_LE(plan.peak_bytes, plan.available_bytes);
  EXPECT_LT(plan_video(k540p, 0, {}, mac(64, /*busy=*/40)).resident_blocks, 24);
}

TEST(VideoPlan, TilesLargeFramesOnASmallMac) {
  const VideoFormat large{2560, 1472, 25, {24, 1}};
  EXPECT_GT(plan_video(large, 0, {}, mac(16, /*busy=*/6)).tile_size, 0);
  EXPECT_EQ(plan_video(large, 0, {}, mac(64)).tile_size, 0);
}

TEST(VideoPlan, CountsTheTextEncoderOnAMac) {
  const VideoFormat small{64, 64, 9, {24, 1}};
  EXPECT_LT(plan_video(small, 0, {}, mac(16, /*busy=*/16)).peak_bytes, 5 * kGiB);
  error_from(ErrorCode::invalid_request, [&] { plan_video(small, 0, {.text_layer = 2'000'000'000}, mac(16)); });
}

TEST(VideoPlan, RefusesWhatIsBeyondMetalsWorkingSetOrTheLimit) {
  const VideoFormat long_clip{1920, 1088, 361, {24, 1}};
  // As before the device is open, when only the machine's memory is known.
  const VideoMemory idle{.device = kMetal, .free_bytes = 16 * kGiB, .free_host_bytes = 16 * kGiB};
  for (const VideoMemory& memory : {mac(16), idle}) {
    EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { plan_video(long_clip, 0, {}, memory); }),
                testing::AllOf(HasSubstr("on metal"), HasSubstr("would fit; or use a Mac with more memory")));
  }
  VideoMemory limited = mac(128);
  limited.limit = 12 * kGiB;
  EXPECT_LT(plan_video(k540p, 0, {}, limited).peak_bytes, 12 * kGiB);
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { plan_video(long_clip, 0, {}, limited); }),
              HasSubstr("raise the memory limit"));
}

}  // namespace
}  // namespace kinevox
