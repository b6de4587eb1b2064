#include "request/video_window.h"

#include <gmock/gmock.h>

#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::HasSubstr;

constexpr Fraction k24 = {24, 1};

VideoFormat clip_of(int frames, Fraction fps = k24) { return {640, 360, frames, fps}; }

// What the model needs of any window on footage.
void check_window(const VideoWindow& window) {
  EXPECT_EQ(window.frames % 8, 1);
  EXPECT_LE(window.anew.first, window.made.first - window.origin);
  EXPECT_GE(window.anew.end, window.made.end - window.origin);
  EXPECT_GE(window.anew.first, 0);
  EXPECT_LE(window.anew.end, window.frames);
  EXPECT_EQ(window.source.first % 8, 0);
  EXPECT_EQ(window.source.end % 8, 1);
  // No frame of the source is drawn into a latent frame that is made anew, before the new ones or in the frames kept.
  EXPECT_TRUE(window.anew.first == 0 || window.anew.first % 8 == 1);
  if (window.after) {
    EXPECT_TRUE(*window.after % 8 == 1 && *window.after >= window.anew.end && *window.after < window.frames);
  }
}

TEST(Window, OfARetakeHoldsAnySpanOfAnyClip) {
  for (const int frames : {1, 2, 8, 9, 10, 31}) {
    for (int first = 0; first < frames; ++first) {
      for (int end = first + 1; end <= frames; ++end) {
        const VideoWindow window = retake_window(clip_of(frames), first / 24.0, end / 24.0);
        EXPECT_EQ(window.made, (FrameSpan{first, end}));
        EXPECT_EQ(window.source, (FrameSpan{0, window.frames}));
        EXPECT_EQ(window.before.has_value(), first > 0);
        check_window(window);
      }
    }
  }
}

TEST(Window, OfARetakeHasTheFramesThatBeginInTheSpan) {
  EXPECT_EQ(retake_window(clip_of(117), 1.01, 2.01).made, (FrameSpan{25, 49}));
  EXPECT_EQ(retake_window(clip_of(117), 1.01, 1.02).made, (FrameSpan{24, 25}));
  EXPECT_EQ(retake_window(clip_of(117), 4, 1e300).made, (FrameSpan{96, 117}));
  EXPECT_EQ(retake_window(clip_of(117, {30000, 1001}), 1.001, 2.002).made, (FrameSpan{30, 60}));
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [] { retake_window(clip_of(48), 2, 3); }), HasSubstr("2.000"));
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [] { retake_window(clip_of(9999), 0, 61); }),
              HasSubstr("most 60"));
}

TEST(Window, OfAnExtensionKeepsEveryFrameOfTheSource) {
  for (const int frames : {1, 5, 9, 117}) {
    for (int added = 1; added < 20; ++added) {
      const VideoWindow after = extension_window(clip_of(frames), added / 24.0, Extension::Side::end);
      EXPECT_EQ(after.made, (FrameSpan{frames, frames + added}));
      EXPECT_EQ(after.origin + after.anew.first, frames);
      EXPECT_EQ(after.source.end, after.anew.first);
      check_window(after);
      const VideoWindow before = extension_window(clip_of(frames), added / 24.0, Extension::Side::start);
      EXPECT_EQ(before.made, (FrameSpan{0, added}));
      EXPECT_EQ(before.origin + before.anew.end, added);
      EXPECT_EQ(before.after, before.anew.end);
      check_window(before);
    }
  }
}

TEST(Window, OfABridgeEndsOnTheSecondClip) {
  EXPECT_EQ(bridge_window(clip_of(50), 1),
            (VideoWindow{.origin = 49, .frames = 33, .made = {50, 74}, .anew = {1, 25}, .before = 0, .after = 25}));
  EXPECT_EQ(bridge_window(clip_of(50), 7 / 24.0).frames, 9);
}

TEST(Window, DoesNotGrowWithTheSource) {
  const VideoFormat seconds = clip_of(240), minutes = clip_of(14400);
  EXPECT_EQ(retake_window(seconds, 4, 6).frames, retake_window(minutes, 304, 306).frames);
  for (const auto side : {Extension::Side::end, Extension::Side::start}) {
    EXPECT_EQ(extension_window(seconds, 2, side).frames, extension_window(minutes, 2, side).frames);
  }
}

TEST(Window, ChainMeetsAtPauses) {
  std::vector<float> loudness(600, 0.1F);
  for (const int pause : {60, 180, 390}) std::fill_n(loudness.begin() + pause, 10, 0.0F);
  const std::vector<VideoWindow> windows = chained_windows(loudness, k24);
  ASSERT_EQ(windows.size(), 3);
  EXPECT_NEAR(windows[0].made.end, 185, 2);
  EXPECT_NEAR(windows[1].made.end, 395, 2);
}

TEST(Window, ChainHasEveryFrameOnce) {
  for (const Fraction fps : {Fraction{1, 1}, k24, Fraction{60000, 1001}}) {
    for (const int frames : {1, 17, 18, 241, 242, 481, 482, 5000}) {
      int reached = 0;
      for (const VideoWindow& window : chained_windows(std::vector<float>(frames), fps)) {
        EXPECT_EQ(window.made.first, reached);
        EXPECT_EQ(window.origin, std::max(reached - 1, 0));
        EXPECT_GE(window.origin + window.frames, window.made.end);
        EXPECT_LE(window.frames, 10 * fps.value() + 8);
        EXPECT_EQ(window.frames % 8, 1);
        reached = window.made.end;
      }
      EXPECT_EQ(reached, frames);
    }
  }
}

TEST(Canvas, IsNeverLargerThanTheSourceButForPadding) {
  EXPECT_EQ(padded_to(at_most({1920, 1080}, 1080), 32), (Canvas{{1920, 1080}, {1920, 1088}}));
  EXPECT_EQ(at_most({1088, 1920}, 1080), (Size{1088, 1920}));
  EXPECT_EQ(at_most({2160, 3840}, 720), (Size{720, 1280}));
  EXPECT_EQ(at_most({8192, 2}, 1080), (Size{4096, 1}));
  EXPECT_EQ(padded_to(at_most({17, 3}, 540), 32), (Canvas{{17, 3}, {32, 32}}));
}

TEST(Guides, DecideWhatTheRequestLeavesOpen) {
  const VideoFormat control{640, 360, 50, {25, 1}};
  EXPECT_EQ(follow_guides({}, {.sound_seconds = 2.01}), (VideoFormat{896, 512, 49, k24}));
  EXPECT_EQ(follow_guides({}, {.sound_seconds = 600}).frames, 14400);
  EXPECT_EQ(follow_guides({.seconds = 1}, {.sound_seconds = 2}).frames, 24);
  EXPECT_EQ(follow_guides({}, {.photo = Size{9, 16}, .control = control}), control);
  EXPECT_EQ(follow_guides({.resolution = 720, .fps = k24}, {.control = control}), (VideoFormat{1280, 704, 48, k24}));
  EXPECT_EQ(follow_guides({}, {.control = control, .sound_seconds = 4}).frames, 100);
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [] { follow_guides({}, {.control = clip_of(2000)}); }),
              HasSubstr("shorter length"));
}

}  // namespace
}  // namespace kinevox
