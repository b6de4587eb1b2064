#include <gmock/gmock.h>

#include <cmath>

#include "request/image_plan.h"
#include "request/image_rules.h"
#include "support/constants.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::HasSubstr;

std::string field_refused(ImageRequest request) {
  if (request.prompt.empty()) request.prompt = "a fox";
  try {
    validate(request);
  } catch (const Error& error) {
    return error.details().field;
  }
  return "";
}

ImagePlan plan_with(std::int64_t gib, bool keep_warm = false, Size size = {1024, 1024}) {
  return plan_image(size, {},
                    {.device = kGpu,
                     .free_bytes = 80 * kGiB,
                     .free_host_bytes = 64 * kGiB,
                     .limit = gib * kGiB,
                     .keep_warm = keep_warm});
}

TEST(ImageRequest, WhatCannotBeHonouredIsRefusedByField) {
  EXPECT_EQ(field_refused({}), "");
  EXPECT_EQ(field_refused({.prompt = " \n"}), "prompt");
  EXPECT_EQ(field_refused({.prompt = std::string(70'000, 'a')}), "prompt");
  for (const Size size : {Size{0, 16}, {1000, 1000}, {4112, 16}, {2064, 2048}}) {
    EXPECT_EQ(field_refused({.size = size}), "size") << size.width;
  }
  EXPECT_EQ(field_refused({.size = Size{4096, 1024}}), "");
  EXPECT_EQ(field_refused({.size = Size{64, 64}, .aspect = Fraction{1, 1}}), "size");
  EXPECT_EQ(field_refused({.aspect = Fraction{5, 1}}), "aspect");
  EXPECT_EQ(field_refused({.steps = 0}), "steps");
  EXPECT_EQ(field_refused({.strength = 0.5}), "strength");
  for (const double strength : {0.0, 1e-20, -0.1, 1.1, std::nan("")}) {
    EXPECT_EQ(field_refused({.image = "a.png", .strength = strength}), "strength") << strength;
  }
  EXPECT_EQ(field_refused({.quality = 80}), "quality");
  EXPECT_EQ(field_refused({.format = ImageFormat::webp, .quality = 101}), "quality");
}

TEST(ImageRequest, TheNearestSizeIsAValidOne) {
  EXPECT_EQ(nearest_image_size({1000, 3}), (Size{1008, 16}));
  for (const Size size : {Size{1920, 1080}, {2041, 2055}, {2057, 2039}, {4095, 1}}) {
    EXPECT_EQ(field_refused({.size = nearest_image_size(size)}), "") << size.width;
  }
}

TEST(ImageRequest, TheSizeIsTheGivenOneOrTheAspectsOrThePhotos) {
  EXPECT_EQ(resolve_size({}, std::nullopt), (Size{1024, 1024}));
  EXPECT_EQ(resolve_size({.aspect = Fraction{16, 9}}, Size{50, 50}), (Size{1360, 768}));
  EXPECT_EQ(resolve_size({.size = Size{64, 32}}, Size{50, 50}), (Size{64, 32}));
  EXPECT_EQ(resolve_size({}, Size{1001, 3}), (Size{1001, 3}));
  EXPECT_EQ(resolve_size({}, Size{4032, 3024}), (Size{2352, 1760}));
  EXPECT_EQ(padded_size({1001, 32}), (Size{1008, 32}));
}

TEST(ImageRequest, AStrengthRunsItsShareOfTheStepsRoundedUp) {
  EXPECT_EQ(skipped_steps({}), 0);
  EXPECT_EQ(skipped_steps({.image = "a.png"}), 3);
  EXPECT_EQ(skipped_steps({.image = "a.png", .strength = 1}), 0);
  EXPECT_EQ(skipped_steps({.image = "a.png", .strength = 0.01}), 7);
  EXPECT_EQ(skipped_steps({.image = "a.png", .strength = 0.6, .steps = 5}), 2);
}

TEST(ImagePlan, BlocksAreStreamedUnderALimit) {
  EXPECT_EQ(plan_with(16).memory.resident_blocks, 30);
  const VideoPlan plan = plan_with(6).memory;
  EXPECT_THAT(plan.resident_blocks, testing::AllOf(testing::Gt(0), testing::Lt(12)));
  EXPECT_TRUE(plan.pinned);
  EXPECT_LT(plan.peak_bytes, 6 * kGiB);
}

TEST(ImagePlan, WhatFitsIsKeptWarm) {
  EXPECT_EQ(plan_with(40).memory.kept_bytes, 0);
  EXPECT_EQ(plan_with(8, true).memory.kept_bytes, 0);
  const ImagePlan tight = plan_with(16, true);
  EXPECT_EQ(tight.kept_encoder_bytes, 0);
  EXPECT_EQ(tight.memory.kept_bytes / kGiB, 11);
  const ImagePlan roomy = plan_with(24, true);
  EXPECT_EQ(roomy.kept_encoder_bytes / kGiB, 7);
  EXPECT_EQ(roomy.memory.kept_bytes / kGiB, 18);
  EXPECT_GT(roomy.memory.peak_bytes, roomy.memory.kept_bytes);
}

TEST(ImagePlan, ASizeWhoseDecodingDoesNotFitIsRefusedWithOneThatDoes) {
  const std::string message = error_from(ErrorCode::invalid_request, [] { plan_with(3, false, {2048, 2048}); });
  EXPECT_THAT(message, HasSubstr("2048x2048 needs"));
  const int side = std::stoi(message.substr(message.find("available. ") + 11));
  EXPECT_GE(side, 1024);
  EXPECT_NO_THROW(plan_with(3, false, {side, side}));
}

}  // namespace
}  // namespace kinevox
