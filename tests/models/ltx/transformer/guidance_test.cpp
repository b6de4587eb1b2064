// Which passes and sigmas guidance takes. What it makes of them is compared with upstream in ../variations_test.cpp.
#include <gmock/gmock.h>

#include "models/ltx/sampling_support.h"
#include "models/ltx/transformer/sigmas.h"

namespace kinevox::ltx {
namespace {

using testing::ElementsAre;

Both<Track> any_tracks() { return {video_track(zeros({1, 1, 1, 4}, kHost), kFps), audio_track(zeros({1, 4}, kHost))}; }

TEST(LtxGuidance, TheSigmasAreTheReferences) {
  for (const int steps : {2, 30}) {
    const Tensor expected = Fixture("ltx/variations")["sigmas." + std::to_string(steps)];
    EXPECT_TRUE(is_close(from_floats(guided_sigmas(steps), {steps + 1}, kHost), expected, 1e-6));
  }
  EXPECT_THAT(guided_sigmas(1), ElementsAre(1, 0));  // The reference divides by zero.
}

TEST(LtxGuidance, APassThatWouldChangeNothingIsLeftOut) {
  Both<Track> tracks = any_tracks();
  const auto further_passes = [&](const Both<GuidanceScales>& scales) {
    return Guide(Guidance{.scales = scales}, tracks, 48).variants().size();
  };
  EXPECT_EQ(further_passes(Guidance().scales), 3);
  EXPECT_EQ(further_passes({}), 0);
  EXPECT_EQ(further_passes({{.stg = 1}, {.cfg = 7}}), 2);
  freeze(tracks.audio);
  EXPECT_EQ(further_passes({{.stg = 1}, {.cfg = 7}}), 1);
}

TEST(LtxGuidance, AShallowModelIsPerturbedInItsLastBlock) {
  const auto block = [](int blocks) {
    return Guide(Guidance{.scales = {{.stg = 1}}}, any_tracks(), blocks).variants().at(0).block;
  };
  EXPECT_EQ(block(48), 28);
  EXPECT_EQ(block(4), 3);
}

TEST(LtxMasks, ACellThatOnlyTouchesTheSpanIsKept) {
  EXPECT_THAT(video_mask({.frames = 4, .height = 1, .width = 1}, kFps, {9 / kFps, 17 / kFps}), ElementsAre(0, 0, 1, 0));
  EXPECT_THAT(audio_mask(4, {0.01, 0.06}), ElementsAre(0, 1, 1, 0));
}

}  // namespace
}  // namespace kinevox::ltx
