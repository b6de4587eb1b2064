#include "models/ltx/early_load.h"

#include <gmock/gmock.h>

#include "models/ltx/clip_support.h"
#include "support/scratch.h"

namespace kinevox::ltx {
namespace {

Tensor one_step(const Transformer& transformer) {
  const Device device = transformer.device();
  const TransformerConfig& c = transformer.config();
  const Both<Track> tracks = {video_track(random_tensor({2, 3, 4, 128}, 1, device), /*fps=*/24),
                              audio_track(random_tensor({9, 128}, 2, device))};
  const Both<Tensor> text = {random_tensor({16, c.video.width}, 3), random_tensor({16, c.audio.width}, 4)};
  return transformer({tracks.video.latent, tracks.audio.latent}, {0.9F, 0.7F}, transformer.prepare(tracks, text))
      .front()
      .video;
}

TEST(EarlyLoad, GivesTheSameTransformerWhileItsCallerComputes) {
  for (const Device device : available_devices()) {
    for (const Residency residency : {Residency{}, Residency{1, true}}) {
      const PartFiles files = open_model("2.3", device, video_dtype(device));
      EarlyLoad early(files, residency);
      const Tensor expected = one_step(Transformer(files.transformer));
      std::pair<int, int> last;
      EXPECT_TRUE(is_close(one_step(*early.take([&](int done, int total) { last = {done, total}; })), expected, 0));
      EXPECT_EQ(last, std::pair(4, 4));
    }
  }
}

TEST(EarlyLoad, PassesOnAFailureOrACancelAndCanBeDropped) {
  PartFiles files = open_model("2.3", kHost);
  { const EarlyLoad unwanted(files, {}); }
  error_from(ErrorCode::cancelled,
             [&] { EarlyLoad(files, {}).take([](int, int) { throw Error({.code = ErrorCode::cancelled}); }); });
  files.transformer = files.upscaler;
  EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { EarlyLoad(files, {}).take([](int, int) {}); }),
              testing::HasSubstr("not an LTX-2 transformer"));
}

}  // namespace
}  // namespace kinevox::ltx
