// Against Lightricks' implementation, whose outputs tests/reference/ltx_transformer.py stored.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "models/ltx/sampling_support.h"
#include "models/ltx/transformer/rope.h"

namespace kinevox::ltx {
namespace {

// Float32 on both sides, summed in another order.
constexpr double kTolerance = 2e-5;

const std::vector kSigmas = {0.975F, 0.725F, 0.421875F, 0.0F};

Both<Track> plain_tracks(const Fixture& reference) {
  return {video_track(reference["video.latent"], kFps), audio_track(reference["audio.latent"])};
}

// Three masks in the picture, and two in the sound.
Both<Track> conditioned_tracks(const Fixture& reference) {
  Both<Track> tracks = plain_tracks(reference);
  add_keyframe(tracks.video, {.latent = reference["later_image"], .frame = 13, .strength = 1}, kFps);
  add_keyframe(tracks.video, {.latent = reference["first_image"], .frame = 0, .strength = 0.7F}, kFps);
  std::fill_n(tracks.audio.mask.begin(), 2, 0.5F);
  return tracks;
}

TEST(LtxPositions, AreTheReferencesToTheLastBit) {
  const Fixture reference("ltx/transformer");
  const Both<Track> tracks = conditioned_tracks(reference);
  for (int axis = 0; axis < 3; ++axis) {
    EXPECT_EQ(tracks.video.positions[axis], to_floats(slice(reference["video.positions"], 0, axis, axis + 1)));
  }
  EXPECT_EQ(tracks.audio.positions, Positions{to_floats(reference["audio.positions"])});
}

TEST(LtxPositions, TheSoundHasAsManyTokensAsInTheReference) {
  std::vector<int> counts;
  for (const int frames : {9, 17, 25, 121, 481}) {
    for (const double fps : {10.0, 24.0, 25.0, kFps, 50.0}) counts.push_back(audio_token_count(frames, fps));
  }
  EXPECT_EQ(counts, to_ints(Fixture("ltx/transformer")["audio_token_counts"]));
  EXPECT_EQ(audio_token_count(1, 60), 1);
}

TEST(LtxRope, MatchesAtTheRealWidthsAtTheFarEndOfALongClip) {
  const auto last_two = [](Positions positions) {
    for (std::vector<float>& axis : positions) axis.erase(axis.begin(), axis.end() - 2);
    return positions;
  };
  const Positions video = last_two(video_positions(LatentGrid::of_clip(593, 1088, 1920), kFps));
  for (const Device device : available_devices()) {
    const Fixture reference("ltx/transformer", device);
    const auto check = [&](const std::string& name, const Positions& positions, std::vector<int> extents, int width) {
      const Rotation rotation = make_rotation(positions, {std::move(extents), 10000, width, 32}, DType::f32, device);
      EXPECT_TRUE(is_close(rotation.cos, reference["rope." + name + ".cos"], 1e-6)) << name;
      EXPECT_TRUE(is_close(rotation.sin, reference["rope." + name + ".sin"], 1e-6)) << name;
    };
    check("video", video, {20, 2048, 2048}, 4096);
    check("cross", video, {20}, 2048);
    check("audio", last_two(audio_positions(500)), {20}, 2048);
  }
}

class LtxTransformer : public testing::TestWithParam<std::tuple<Device, std::string>> {
 protected:
  Tensor expected(const std::string& key) const { return reference_[version_ + "." + key]; }

  void expect_close(const Both<Tensor>& actual, const std::string& key, double tolerance = kTolerance) const {
    EXPECT_TRUE(is_close(actual.video, expected(key + ".video"), tolerance));
    EXPECT_TRUE(is_close(actual.audio, expected(key + ".audio"), tolerance));
  }

  Both<Tensor> velocity(const Transformer& transformer, const Both<Track>& tracks, const Both<float>& sigmas) const {
    return transformer({tracks.video.latent, tracks.audio.latent}, sigmas, transformer.prepare(tracks, text_)).front();
  }

  Both<Tensor> sample(StepRule rule, const NoiseSource& noise, const StepProgress& progress = {}) const {
    const Both<Track> tracks = sample_stage(Transformer(weights_), conditioned_tracks(reference_), text_,
                                            {.name = "the test", .sigmas = kSigmas, .rule = rule}, noise, progress);
    return {tracks.video.latent, tracks.audio.latent};
  }

  Device device_ = std::get<0>(GetParam());
  std::string version_ = std::get<1>(GetParam());
  Fixture reference_{"ltx/transformer", device_};
  Weights weights_{open_safetensors(transformer_file("ltx-" + version_)), device_};
  Both<Tensor> text_ = {reference_["video.text"], reference_["audio.text"]};
};

INSTANTIATE_TEST_SUITE_P(Ltx, LtxTransformer,
                         testing::Combine(testing::ValuesIn(available_devices()), testing::Values("2.3", "2.5")));

TEST_P(LtxTransformer, ABlockMatches) {
  const Transformer transformer(weights_);
  const TransformerBlock block(weights_ / kTransformerPrefix / "transformer_blocks" / 1, transformer.config());
  const auto timesteps = [&](const std::string& stream) -> StreamTimesteps {
    return {expected(stream + ".own"), expected(stream + ".text"), expected(stream + ".cross"),
            expected(stream + ".cross_gate")};
  };
  Both<Tensor> x = {expected("block.video.input"), expected("block.audio.input")};
  block(x, transformer.prepare(conditioned_tracks(reference_), text_),
        {timesteps("block.video"), timesteps("block.audio")});
  EXPECT_TRUE(is_close(x.video, expected("block.video.output"), kTolerance));
  EXPECT_TRUE(is_close(x.audio, expected("block.audio.output"), kTolerance));
}

TEST_P(LtxTransformer, MatchesWithNoConditioning) {
  expect_close(velocity(Transformer(weights_), plain_tracks(reference_), {0.99375F, 0.99375F}), "plain");
}

TEST_P(LtxTransformer, MatchesWithMasksAndUnequalSigmas) {
  expect_close(velocity(Transformer(weights_), conditioned_tracks(reference_), {0.725F, 0.3F}), "conditioned");
}

TEST_P(LtxTransformer, StaysNearTheReferenceInBf16) {
  const Transformer transformer(weights_.with(DType::bf16));
  expect_close(velocity(transformer, conditioned_tracks(reference_), {0.725F, 0.3F}), "conditioned", 0.05);
}

TEST_P(LtxTransformer, StreamedBlocksGiveTheSameBitsAsResidentOnes) {
  const Weights weights = weights_.with(video_dtype(device_));
  const Both<Track> tracks = conditioned_tracks(reference_);
  const Both<Tensor> resident = velocity(Transformer(weights), tracks, {0.725F, 0.3F});
  for (const Residency residency : {Residency{0, true}, Residency{1, true}, Residency{2, false}}) {
    const Transformer transformer(weights, residency);
    for (int pass = 0; pass < 2; ++pass) {
      const Both<Tensor> streamed = velocity(transformer, tracks, {0.725F, 0.3F});
      EXPECT_TRUE(is_close(streamed.video, resident.video, 0));
      EXPECT_TRUE(is_close(streamed.audio, resident.audio, 0));
    }
  }
}

TEST_P(LtxTransformer, QuantisedBlocksStayNearTheReferenceAndStreamToTheSameBits) {
  using enum VideoQuantization;
  const Both<Track> tracks = conditioned_tracks(reference_);
  for (const VideoQuantization quantization : {fp8, eight_bits, four_bits}) {
    SCOPED_TRACE(to_string(quantization));
    const Weights weights = with_blocks_in(quantization, weights_.with(video_dtype(device_)));
    const Both<Tensor> resident = velocity(Transformer(weights), tracks, {0.725F, 0.3F});
    expect_close(resident, "conditioned", quantization == eight_bits ? 0.05 : 0.1);
    const Both<Tensor> streamed = velocity(Transformer(weights, {1, true}), tracks, {0.725F, 0.3F});
    EXPECT_TRUE(is_close(streamed.video, resident.video, 0));
    EXPECT_TRUE(is_close(streamed.audio, resident.audio, 0));
  }
}

// The reference multiplies the file's widened weights. A device that multiplies fp8 also rounds the activations, and
// no reference can follow that closely: one value that rounds the other way changes most of the later roundings.
TEST(LtxFp8File, MatchesTheReference) {
  for (const Device device : available_devices()) {
    const Fixture inputs("ltx/transformer", device), reference("ltx/fp8", device);
    const auto file = open_safetensors(test_model("ltx-2.3-fp8") / "ltx-2.3-22b-distilled-fp8.safetensors");
    const Both<Track> tracks = conditioned_tracks(inputs);
    const Transformer transformer(Weights(file, device), {.resident = 1});
    const Both<StreamContext> context = transformer.prepare(tracks, {inputs["video.text"], inputs["audio.text"]});
    const Both<Tensor> velocity =
        transformer({tracks.video.latent, tracks.audio.latent}, {0.725F, 0.3F}, context).front();
    const double tolerance = multiplies_fp8(device) ? 0.05 : kTolerance;
    EXPECT_TRUE(is_close(velocity.video, reference["video"], tolerance));
    EXPECT_TRUE(is_close(velocity.audio, reference["audio"], tolerance));
  }
}

TEST_P(LtxTransformer, EulerStepsMatch) {
  expect_close(sample(StepRule::euler, pooled_noise(reference_["pool"])), "euler");
}

TEST_P(LtxTransformer, AncestralStepsMatch) {
  expect_close(sample(StepRule::ancestral, pooled_noise(reference_["pool"])), "ancestral");
}

TEST_P(LtxTransformer, TheSeedDecidesTheResult) {
  const auto with_seed = [&](int seed) { return sample(StepRule::ancestral, noise_from(Random(seed))).video; };
  EXPECT_TRUE(is_close(with_seed(1), with_seed(1), 0));
  EXPECT_FALSE(is_close(with_seed(1), with_seed(2), 0.1));
}

TEST(LtxNoise, EachDrawIsNew) {
  const NoiseSource noise = noise_from(Random(1));
  EXPECT_FALSE(is_close(noise({4, 8}), noise({4, 8}), 0.1));
}

TEST_P(LtxTransformer, ProgressCountsEveryBlock) {
  std::vector<double> reported;
  sample(StepRule::euler, noise_from(Random(1)), [&](double done, int steps) {
    EXPECT_EQ(steps, 3);
    reported.push_back(done);
  });
  EXPECT_THAT(reported, testing::ElementsAre(0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.25, 2.5, 2.75, 3));
}

TEST_P(LtxTransformer, ValuesThatAreNotFiniteNameTheirStep) {
  int draws = 0;  // Two start the stage, and two follow each step.
  const auto noise = [&](const Shape& shape) { return zeros(shape, kHost) + (++draws == 5 ? NAN : 0.0F); };
  EXPECT_THAT([&] { sample(StepRule::ancestral, noise); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("not finite came out of step 2 of the test")));
}

}  // namespace
}  // namespace kinevox::ltx
