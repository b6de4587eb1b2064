#include <algorithm>

#include "models/ltx/autoencoder_support.h"
#include "models/ltx/video_vae/encoder.h"
#include "models/ltx/video_vae/tiled_decode.h"
#include "models/ltx/video_vae/upscaler.h"

namespace kinevox::ltx {
namespace {

constexpr double kTolerance = 2e-5;
constexpr double kBf16Tolerance = 5e-2;  // Eight bits, through some forty layers.

// What a decoding handed out, and when.
struct Decoding {
  Decoding(const VideoDecoder& decoder, const Tensor& latent, const Tiling& tiling = {}) {
    const auto sink = [&](const Tensor& frames) {
      pieces.push_back(frames);
      shares_at_pieces.push_back(shares.back());
    };
    decode_tiled(decoder, latent, tiling, sink, [&](double share) { shares.push_back(share); });
  }

  Tensor clip() const { return concat(pieces, 0); }

  // The fixtures keep one value in every `step`.
  Tensor every(int step) const {
    const Tensor values = reshape(cast(clip(), DType::f32), {-1});
    const Tensor rows = reshape(pad(values, 0, 0, (step - values.size(0) % step) % step), {-1, step});
    return reshape(slice(rows, 1, 0, 1), {-1});
  }

  std::vector<Tensor> pieces;
  std::vector<double> shares, shares_at_pieces;
};

class LtxVideoVae : public AutoencoderParity {
 protected:
  VideoVaeConfig config(DType dtype = DType::f32) const { return read_video_vae_config(open(files.video).with(dtype)); }
};

TEST_P(LtxVideoVae, EncodesAPictureAndAClip) {
  const VideoEncoder encoder(config());
  const Tensor picture = reference("picture");
  EXPECT_TRUE(is_close(encoder(picture), reference("picture/latent"), kTolerance));

  std::vector<Tensor> frames(17);
  for (int i = 0; i < 17; ++i) frames[i] = slice(slice(picture, 1, i, i + 32), 2, 2 * i, 2 * i + 64);
  EXPECT_TRUE(is_close(encoder(concat(frames, 0)), reference("clip/latent"), kTolerance));
  EXPECT_THROW(encoder(slice(concat(frames, 0), 0, 0, 16)), std::invalid_argument);
}

TEST(LtxVideoEncoder, EncodesAStreamAsTheReferenceDoesTheWholeClip) {
  const Fixture expected("ltx/encoders");
  std::vector<std::pair<int, int>> asked;
  const auto read = [&](int first, int count) {
    asked.emplace_back(first, count);
    std::vector<Tensor> frames(count);
    for (int i = 0; i < count; ++i) frames[i] = slice(expected["strip"], 2, first + i, first + i + 32);
    return concat(frames, 0);
  };
  for (const Device device : available_devices()) {
    const VideoEncoder encoder(read_video_vae_config({open_safetensors(autoencoder_files("2.3").video), device}));
    asked.clear();
    EXPECT_TRUE(is_close(encoder(41, read), expected["strip/latent"], kTolerance));
    EXPECT_EQ(asked, (std::vector<std::pair<int, int>>{{0, 1}, {1, 8}, {9, 8}, {17, 8}, {25, 8}, {33, 8}}));
    // It remembers nothing of the last clip.
    EXPECT_TRUE(is_close(encoder(9, read), slice(expected["strip/latent"], 0, 0, 2), kTolerance));
  }
}

TEST_P(LtxVideoVae, Upscales) {
  const Upscaler upscaler(open(files.upscaler), LatentStatistics(config()));
  EXPECT_TRUE(is_close(upscaler(reference("small")), reference("small/upscaled"), kTolerance));
}

TEST_P(LtxVideoVae, StaysCloseInBf16) {
  const VideoVaeConfig narrow = config(DType::bf16);
  const Tensor latent = VideoEncoder(narrow)(reference("picture"));
  const Tensor upscaled =
      Upscaler(open(files.upscaler).with(DType::bf16), LatentStatistics(narrow))(reference("small"));
  const Decoding decoding(VideoDecoder(narrow), slice(reference("latent"), 0, 0, 3));
  for (const Tensor& result : {latent, upscaled, decoding.clip()}) EXPECT_EQ(result.dtype(), DType::bf16);
  EXPECT_TRUE(is_close(latent, reference("picture/latent"), kBf16Tolerance));
  EXPECT_TRUE(is_close(upscaled, reference("small/upscaled"), kBf16Tolerance));
  EXPECT_TRUE(is_close(decoding.every(41), reference("latent/3"), kBf16Tolerance));
}

INSTANTIATE_TEST_SUITE_P(, LtxVideoVae, devices_and_versions());

class LtxVideoDecoder : public LtxVideoVae {
 protected:
  VideoDecoder decoder{config()};
};

TEST_P(LtxVideoDecoder, StreamedEqualsTheReferenceAtOnceForAnyLength) {
  for (const auto& [frames, step] : {std::pair(1, 5), {2, 23}, {3, 41}, {9, 211}, {19, 401}}) {
    SCOPED_TRACE(frames);
    const Decoding decoding(decoder, slice(reference("latent"), 0, 0, frames));
    EXPECT_EQ(decoding.clip().shape(), Shape({8 * frames - 7, 64, 64, 3}));
    EXPECT_TRUE(is_close(decoding.every(step), reference("latent/" + std::to_string(frames)), kTolerance));
  }
}

TEST_P(LtxVideoDecoder, TiledEqualsTheReferenceInTheSameTiles) {
  const std::map<std::string, Tiling> tilings = {{"ordinary", {{32, 8}, {96, 32}, {96, 32}}},
                                                 {"crowded", {{32, 24}, {96, 64}, {128, 96}}},
                                                 {"abutting", {{16, 0}, {0, 0}, {64, 0}}}};
  for (const auto& [name, tiling] : tilings) {
    SCOPED_TRACE(name);
    const Decoding decoding(decoder, reference("large"), tiling);
    EXPECT_EQ(decoding.clip().shape(), Shape({41, 128, 192, 3}));
    EXPECT_TRUE(is_close(decoding.every(499), reference("large/" + name), kTolerance));
  }
  EXPECT_THROW(Decoding(decoder, reference("large"), {.width = {64, 64}}), std::invalid_argument);
}

TEST_P(LtxVideoDecoder, HandsOutFramesEarlyAndCountsUpToOne) {
  for (const Tiling& tiling : {Tiling{}, Tiling{.frames = {48, 8}}}) {
    const Decoding decoding(decoder, reference("latent"), tiling);
    EXPECT_LT(decoding.shares_at_pieces.front(), 0.5);
    for (const Tensor& piece : decoding.pieces) EXPECT_LE(piece.size(0), 9);
    EXPECT_TRUE(std::ranges::is_sorted(decoding.shares));
    EXPECT_EQ(decoding.shares.back(), 1);
  }
}

TEST_P(LtxVideoDecoder, ACancelledClipLeavesNothingBehind) {
  const auto cancel = [](double share) {
    if (share > 0.5) throw std::runtime_error("cancelled");
  };
  const auto discard = [](const Tensor&) {};
  EXPECT_THROW(decoder.decode(reference("latent"), discard, cancel), std::runtime_error);
  EXPECT_TRUE(
      is_close(Decoding(decoder, slice(reference("latent"), 0, 0, 2)).every(23), reference("latent/2"), kTolerance));
}

INSTANTIATE_TEST_SUITE_P(, LtxVideoDecoder, devices_and_versions());

}  // namespace
}  // namespace kinevox::ltx
