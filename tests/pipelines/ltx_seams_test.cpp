#include <gmock/gmock.h>

#include <cmath>

#include "pipelines/ltx/seams.h"

namespace kinevox::ltx {
namespace {

using testing::ElementsAre;

Picture ramp() {
  Picture picture{{160, 1}};
  for (int x = 0; x < 160; ++x) {
    for (const int level : {40 + x, 210 - x, 100}) picture.rgb.push_back(level);
  }
  return picture;
}

// As an autoencoder might: a little flatter, and a little warmer.
Picture tinted(Picture picture) {
  correct(picture, {.gain = {0.96, 0.96, 0.96}, .offset = {9, 5, 1}});
  return picture;
}

int farthest(const Picture& a, const Picture& b) {
  int most = 0;
  for (std::size_t i = 0; i < a.rgb.size(); ++i) most = std::max(most, std::abs(a.rgb[i] - b.rgb[i]));
  return most;
}

TEST(Seams, KeepColourFromDriftingOverAChain) {
  Picture matched = ramp(), plain = ramp();
  for (int link = 0; link < 8; ++link) {
    plain = tinted(plain);
    Picture next = tinted(matched);
    correct(next, match_colour(next, matched));
    matched = next;
  }
  EXPECT_GT(farthest(plain, ramp()), 40);
  EXPECT_LE(farthest(matched, ramp()), 5);
}

TEST(Seams, DoNotRepaintAPictureThatIsAnother) {
  Picture black{{1, 1}, {0, 0, 0}};
  correct(black, match_colour(black, {{1, 1}, {255, 10, 0}}));
  EXPECT_THAT(black.rgb, ElementsAre(24, 10, 0));
}

TEST(Seams, MirrorSoundPastItsEnds) {
  const std::vector<float> stereo = {1, -1, 2, -2, 3, -3};
  EXPECT_THAT(excerpt(stereo, 2, 1, 4), ElementsAre(2, -2, 3, -3, 3, -3, 2, -2));
  EXPECT_THAT(excerpt({}, 1, 5, 2), ElementsAre(0, 0));
}

TEST(Seams, FadeOnlyTheNewSamples) {
  std::vector<float> sound(6, 0);
  lead_in(sound, std::vector<float>{4, 8}, 1);
  lead_out(sound, std::vector<float>{-8, -4}, 1);
  EXPECT_THAT(sound, ElementsAre(8, 2, 0, 0, -2, -8));
}

}  // namespace
}  // namespace kinevox::ltx
