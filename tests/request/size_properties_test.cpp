// What holds for the size and length of every request.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "request/image_rules.h"
#include "request/video_limits.h"
#include "request/video_window.h"
#include "support/chance.h"

namespace kinevox {
namespace {

constexpr int kCases = 3000;

// "accepted", or why not.
std::string verdict_on(const auto& request) {
  try {
    validate(request);
    return "accepted";
  } catch (const Error& error) {
    return error.what();
  }
}

std::string text(Size size) { return fmt::format("{}x{}", size.width, size.height); }
Size turned(Size size) { return {size.height, size.width}; }
Size size_of(const VideoFormat& format) { return {format.width, format.height}; }
double pixels_of(Size size) { return 1.0 * size.width * size.height; }

Size any_size(Chance& chance, int longest) { return {chance.between(1, longest), chance.between(1, longest)}; }

Fraction any_aspect(Chance& chance) {
  const int height = chance.between(1, 1000);
  return {chance.between((height + 3) / 4, 4 * height), height};
}

Fraction any_fps(Chance& chance) {
  const int denominator = chance.one_of(std::array{1, 2, 1001});
  return {chance.between(denominator, kHighestFps * denominator), denominator};
}

TEST(VideoSize, HasTheShapeAndTheAreaThatWereAskedFor) {
  for_cases(kCases, [](Chance& chance) {
    const Resolution resolution = chance.one_of(kResolutions);
    const Fraction aspect = any_aspect(chance);
    VideoRequest request{.prompt = "a", .resolution = resolution.name, .aspect = aspect};
    const Size size = size_of(resolve_format(request, any_size(chance, 9000)));
    SCOPED_TRACE(fmt::format("{}p at {}:{} is {}", resolution.name, aspect.numerator, aspect.denominator, text(size)));
    EXPECT_EQ(verdict_on(VideoRequest{.prompt = "a", .size = size}), "accepted");

    const auto [shorter, longer] = std::minmax(size.width, size.height);
    const double stretch = std::max(aspect.value(), 1 / aspect.value());
    EXPECT_NEAR(shorter, std::sqrt(pixels_of(resolution.wide) / stretch), kSizeGrid / 2.0);
    EXPECT_NEAR(longer, shorter * stretch, kSizeGrid);
    EXPECT_GE((size.width - size.height) * (aspect.value() - 1), 0);

    request.aspect.reset();
    EXPECT_EQ(size_of(resolve_format(request, Size{aspect.numerator, aspect.denominator})), size);
  });
}

TEST(VideoSize, IsValidForAnyPhotoAndTurnsWithIt) {
  for_cases(kCases, [](Chance& chance) {
    const VideoRequest request{.prompt = "a", .resolution = chance.one_of(kResolutions).name};
    const Size photo = any_size(chance, 60'000), size = size_of(resolve_format(request, photo));
    SCOPED_TRACE(fmt::format("{} at {}p is {}", text(photo), *request.resolution, text(size)));
    EXPECT_EQ(verdict_on(VideoRequest{.prompt = "a", .size = size}), "accepted");
    EXPECT_EQ(text(size_of(resolve_format(request, turned(photo)))), text(turned(size)));
  });
}

TEST(VideoSize, HasNoValidOneNearerThanTheNearest) {
  for_cases(kCases, [](Chance& chance) {
    const Size size = any_size(chance, kLongestSide), nearest = nearest_size(size);
    SCOPED_TRACE(text(size));
    EXPECT_EQ(verdict_on(VideoRequest{.prompt = "a", .size = nearest}), "accepted");
    EXPECT_EQ(verdict_on(VideoRequest{.prompt = "a", .size = size}) == "accepted", nearest == size);
    EXPECT_LE(std::abs(nearest.width - std::max(size.width, kSizeGrid)), kSizeGrid / 2);
    EXPECT_LE(std::abs(nearest.height - std::max(size.height, kSizeGrid)), kSizeGrid / 2);
  });
}

// A job stores the frames that its seconds came to, and is checked again when it runs.
TEST(VideoLength, IsNearItsSecondsAndIsItselfAValidRequest) {
  for_cases(kCases, [](Chance& chance) {
    const Fraction fps = any_fps(chance);
    const int longest = static_cast<int>(std::min(kLongestSeconds, kMostFrames / fps.value()));
    const VideoRequest request{.prompt = "a", .seconds = chance.between(10, 100 * longest) / 100.0, .fps = fps};
    SCOPED_TRACE(fmt::format("{} s at {}/{}", *request.seconds, fps.numerator, fps.denominator));
    ASSERT_EQ(verdict_on(request), "accepted");
    const VideoFormat format = resolve_format(request, std::nullopt);
    EXPECT_LT(std::abs(format.frames - 1 - *request.seconds * fps.value()), 8);

    const VideoRequest stored{.prompt = "a", .size = size_of(format), .frames = format.frames, .fps = format.fps};
    EXPECT_EQ(verdict_on(stored), "accepted");
    EXPECT_EQ(resolve_format(stored, any_size(chance, 9000)), format);
  });
}

TEST(VideoLength, IsValidWhateverIsPredictedAndWithinWhatWasPlannedFor) {
  for_cases(kCases, [](Chance& chance) {
    const VideoRequest request{.prompt = "a", .predict_seconds = true, .fps = any_fps(chance)};
    const double predicted = chance.between(-500, 5000) / 100.0;
    SCOPED_TRACE(fmt::format("{} s at {}", predicted, request.fps->value()));
    const int frames = resolve_format(request, std::nullopt, predicted).frames;
    EXPECT_EQ(verdict_on(VideoRequest{.prompt = "a", .frames = frames, .fps = request.fps}), "accepted");
    EXPECT_LE(frames, resolve_format(request, std::nullopt).frames);
  });
}

TEST(FootageSize, OnlyShrinksKeepsItsShapeAndIsPaddedByLessThanTheGrid) {
  for_cases(kCases, [](Chance& chance) {
    const Size source = any_size(chance, 16'384);
    const int lines = chance.one_of(kResolutions).name;
    const Size size = at_most(source, lines), padded = padded_to(size, kSizeGrid).padded;
    SCOPED_TRACE(fmt::format("{} at {}p is {}", text(source), lines, text(size)));
    EXPECT_TRUE(size.width >= 1 && size.width <= source.width && size.height >= 1 && size.height <= source.height);
    EXPECT_LE(std::abs(size.width * source.height - size.height * source.width), source.width + source.height);
    EXPECT_TRUE(padded.width - size.width < kSizeGrid && padded.height - size.height < kSizeGrid);
    EXPECT_EQ(verdict_on(VideoRequest{.prompt = "a", .size = padded}), "accepted");
  });
}

TEST(ImageSize, IsValidForAnyAspectAndNearAnySize) {
  for_cases(kCases, [](Chance& chance) {
    const Fraction aspect = any_aspect(chance);
    const Size size = resolve_size({.prompt = "a", .aspect = aspect}, any_size(chance, 9000));
    EXPECT_EQ(verdict_on(ImageRequest{.prompt = "a", .size = size}), "accepted");
    EXPECT_NEAR(size.width, kDefaultImageSide * std::sqrt(aspect.value()), kImageGrid / 2.0);
    EXPECT_NEAR(size.height, kDefaultImageSide / std::sqrt(aspect.value()), kImageGrid / 2.0);

    const Size wanted = any_size(chance, kLongestImageSide);
    const std::string verdict = verdict_on(ImageRequest{.prompt = "a", .size = nearest_image_size(wanted)});
    EXPECT_EQ(verdict == "accepted", pixels_of(wanted) <= kMostImagePixels) << text(wanted) << ": " << verdict;
  });
}

TEST(ImageSize, IsThePhotosOwnUnlessThatIsTooLarge) {
  for_cases(kCases, [](Chance& chance) {
    const Size photo = any_size(chance, chance.one_in(2) ? 3000 : 60'000), size = resolve_size({.prompt = "a"}, photo);
    SCOPED_TRACE(fmt::format("{} is {}", text(photo), text(size)));
    const bool fits = pixels_of(photo) <= kMostImagePixels && std::max(photo.width, photo.height) <= kLongestImageSide;
    EXPECT_EQ(size == photo, fits);
    EXPECT_TRUE(fits || verdict_on(ImageRequest{.prompt = "a", .size = size}) == "accepted");
    EXPECT_EQ(resolve_size({.prompt = "a"}, turned(photo)), turned(size));
    EXPECT_EQ(resolve_size({.prompt = "a"}, size), size);
  });
}

}  // namespace
}  // namespace kinevox
