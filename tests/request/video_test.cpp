#include "request/video.h"

#include <gmock/gmock.h>

#include <cmath>
#include <sstream>

#include "request/video_checks.h"
#include "request/video_plan.h"
#include "request/video_progress.h"
#include "request/video_words.h"
#include "support/constants.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::HasSubstr;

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
  EXPECT_EQ(resolve_format({.seconds = 5, .fps = Fraction{30000, 1001}}, {}).frames, 153);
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

std::string field_refused(VideoRequest request, const VideoModel& model = {.guided = true}) {
  request.prompt = "a fox";
  try {
    validate(request);
    check_model(request, model);
  } catch (const Error& error) {
    return error.details().field;
  }
  return "";
}

TEST(VideoRequest, HasEveryOptionHonouredOrRefused) {
  const Retake span{"a.mp4", 1, 2}, of_sound{"a.mp4", 1, 2, Retake::Tracks::sound};
  const std::vector<std::pair<VideoRequest, std::string>> cases = {
      {{.retake = span, .loras = {{"a", -1}}, .guidance = {.steps = 8}, .resolution = 720}, ""},
      {{.images = {{"a.png"}}, .audio = "a.wav", .control = Control{}, .seconds = 3}, ""},
      {{.retake = span, .extension = Extension{}}, "clip"},
      {{.retake = span, .seconds = 2}, "seconds"},
      {{.retake = Retake{"a.mp4", -1, 2}}, "start"},
      {{.retake = Retake{"a.mp4", 2, 2}}, "end"},
      {{.retake = Retake{"a.mp4", 0, NAN}}, "end"},
      {{.images = {{"a.png"}}, .extension = Extension{}}, "image"},
      {{.audio = "a.wav", .bridge = Bridge{}}, "audio"},
      {{.extension = Extension{}, .size = Size{64, 64}}, "size"},
      {{.extension = Extension{}, .fps = Fraction{25, 1}}, "fps"},
      {{.extension = Extension{}, .frames = 9}, "frames"},
      {{.extension = Extension{}, .seconds = 61}, "seconds"},
      {{.audio = "a.wav", .predict_seconds = true}, "seconds"},
      {{.control = Control{.strength = 2}}, "control_strength"},
      {{.control = Control{.lora = Lora{"a", NAN}}}, "control_lora"},
      {{.loras = std::vector<Lora>(kMostLoras + 1)}, "lora"},
      {{.guidance = {.steps = 1}}, "steps"},
      {{.audio = "a.wav", .guidance = {.audio_cfg_scale = 2}}, "audio_cfg_scale"},
      {{.retake = of_sound, .guidance = {.cfg_scale = 2}}, "cfg_scale"},
      {{.audio = "a.wav", .guidance = {.negative_prompt = "blur", .cfg_scale = 1}}, "negative_prompt"},
      {{.embeddings = "a"}, "embeddings"},
      {{.guidance = {.cfg_scale = 1, .audio_cfg_scale = 1}, .embeddings = "a"}, ""}};
  for (const auto& [request, field] : cases) EXPECT_EQ(field_refused(request), field);
  EXPECT_EQ(field_refused({.guidance = {.stg_scale = 0}}, {}), "stg_scale");
  EXPECT_THAT(error_from(ErrorCode::invalid_request,
                         [] { check_model({.guidance = {.steps = 8}}, {.version = LtxVersion::v2_5}); }),
              HasSubstr("ltx-2.5-dev"));
}

TEST(VideoMeter, RisesFromNothingToAllOverEveryPart) {
  for (const bool one_stage : {false, true}) {
    VideoMeter meter({.parts = {241, 65}, .passes = 120, .one_stage = one_stage, .written_frames = 900});
    double reached = 0;
    for (const int part : {0, 1}) {
      meter.begin_part(part);
      for (int phase = 0; phase <= static_cast<int>(VideoPhase::writing); ++phase) {
        EXPECT_DOUBLE_EQ(meter.measure(static_cast<VideoPhase>(phase), 0, 3).fraction, reached);
        reached = meter.measure(static_cast<VideoPhase>(phase), 3, 3).fraction;
      }
      EXPECT_NEAR(reached, part == 0 ? 241.0 / 306 : 1, part == 0 ? 0.03 : 1e-12);
    }
    EXPECT_EQ(meter.measure(VideoPhase::loading, 0.5, 1), (VideoProgress{VideoPhase::loading, 50, 100, 1, 2, reached}));
  }
}

TEST(VideoForecast, CountsWhatFollowsTheStage) {
  // The seconds that are left after a first step of one second.
  const auto left = [](const VideoWork& work, VideoPhase stage, int steps) {
    VideoMeter meter(work);
    VideoForecast forecast;
    EXPECT_FALSE(forecast.seconds_left(meter.measure(stage, 0, steps), 10));
    return forecast.seconds_left(meter.measure(stage, 1, steps), 11).value();
  };
  EXPECT_NEAR(left({.parts = {121}}, VideoPhase::first_stage, 8), 28, 1);
  EXPECT_NEAR(left({.parts = {121}, .passes = 120}, VideoPhase::first_stage, 30), 34, 1);
  EXPECT_NEAR(left({.parts = {121}, .one_stage = true}, VideoPhase::denoising, 8), 8.4, 0.1);
  EXPECT_NEAR(left({.parts = {121, 121}}, VideoPhase::first_stage, 8), 58, 1);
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

TEST(VideoPlan, MakesRoomForLorasGuidanceAndFootage) {
  const auto resident = [](const VideoCosts& costs) {
    const VideoPlan plan = plan_video({1920, 1088, 121, {24, 1}}, 0, costs, {kGpu, 24 * kGiB, 64 * kGiB});
    EXPECT_LT(plan.peak_bytes, 24 * kGiB);
    return plan.resident_blocks;
  };
  EXPECT_LT(resident({.lora_bytes = kGiB}), resident({}));
  EXPECT_EQ(resident({.lora_bytes = 8 * kGiB}), resident({.lora_bytes = 80 * kGiB}));
  EXPECT_LT(resident({.guided = true, .footage = true}), resident({.footage = true}));
  const VideoMemory small{kGpu, 4 * kGiB, 64 * kGiB};
  EXPECT_TRUE(video_fits({1920, 1088, 9, {24, 1}}, 0, {}, small));
  EXPECT_FALSE(video_fits({1920, 1088, 9, {24, 1}}, 0, {.footage = true}, small));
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

TEST(VideoPlan, KeepsTheTextEncoderOnlyIfItFitsBesideAllElse) {
  const auto warm_plan = [](VideoQuantization quantization, std::int64_t free) {
    return plan_video({896, 512, 121, {24, 1}}, 0, published_costs(quantization),
                      {.device = kGpu, .free_bytes = free * kGiB, .keep_warm = true, .keep_all = true});
  };
  const VideoPlan roomy = warm_plan(VideoQuantization::none, 78);
  EXPECT_GT(roomy.kept_text_bytes, 24 * kGiB);
  EXPECT_GT(roomy.peak_bytes, roomy.kept_bytes + roomy.kept_text_bytes);
  EXPECT_LE(roomy.peak_bytes, roomy.available_bytes);
  const VideoPlan tight = warm_plan(VideoQuantization::none, 56);
  EXPECT_EQ(std::pair(tight.kept_bytes, tight.kept_text_bytes), std::pair(roomy.kept_bytes, std::int64_t{0}));
  EXPECT_GT(warm_plan(VideoQuantization::fp8, 56).kept_text_bytes, 0);
}

TEST(VideoPlan, KeepsAQuantisedTextEncoderWhereAWholeOneDoesNotFit) {
  const auto kept = [](VideoQuantization text) {
    VideoCosts costs = published_costs(VideoQuantization::four_bits);
    costs.text_quantization = text;
    const VideoPlan plan = plan_video({896, 512, 121, {24, 1}}, 0, costs,
                                      {.device = kGpu, .free_bytes = 31 * kGiB, .keep_warm = true, .keep_all = true});
    EXPECT_EQ(plan.text_quantization, text);
    return plan.kept_text_bytes;
  };
  EXPECT_EQ(kept(VideoQuantization::none), 0);
  EXPECT_THAT(kept(VideoQuantization::four_bits), testing::AllOf(testing::Gt(9 * kGiB), testing::Lt(11 * kGiB)));
}

TEST(VideoPlan, LoadsAheadOnlyWhereThatCostsNoResidentBlock) {
  const auto plan = [](bool encodes, Device device, std::int64_t free) {
    return plan_video({896, 512, 121, {24, 1}}, 0, {.encodes_prompt = encodes},
                      {.device = device, .free_bytes = free * kGiB, .free_host_bytes = 64 * kGiB});
  };
  EXPECT_TRUE(plan(true, kGpu, 79).loads_ahead);
  EXPECT_GT(plan(true, kGpu, 79).peak_bytes, plan(false, kGpu, 79).peak_bytes);
  EXPECT_FALSE(plan(false, kGpu, 79).loads_ahead || plan(true, kHost, 79).loads_ahead);
  EXPECT_EQ(plan(true, kGpu, 12), plan(false, kGpu, 12));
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
