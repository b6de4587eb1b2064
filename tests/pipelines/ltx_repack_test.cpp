// The MLX repacks against the official layout, which the tests of models/ltx hold to upstream's results.
#include <gmock/gmock.h>

#include "models/gemma/encoder.h"
#include "models/ltx/transformer/transformer.h"
#include "pipelines/ltx/files.h"
#include "support/parity.h"
#include "support/scratch.h"
#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

// That of one quantised product: a CPU rounds each activation by up to 1/254 of its group's largest.
constexpr double kPackedTolerance = 3e-2;

constexpr const char* kTransformer = "transformer-distilled-1.1.safetensors";

VideoModel official_in(const fs::path& folder) {
  const fs::path checkpoint = folder / "ltx-2.3-22b-distilled-1.1.safetensors";
  return {.transformer = checkpoint,
          .video_vae = checkpoint,
          .audio_vae = checkpoint,
          .upscaler = folder / "ltx-2.3-spatial-upscaler-x2-1.1.safetensors"};
}

VideoModel repack_in(const fs::path& folder) {
  return {.transformer = folder / kTransformer,
          .upscaler = folder / "spatial_upscaler_x2_v1_1.safetensors",
          .mlx_repack = true};
}

// Each tensor of `official` whose name has this `start` is in `repacked` at its shape, or else packed in `bits`.
// Returns those that are packed.
std::vector<std::string> expect_same_layout(const Weights& repacked, const Weights& official, int bits,
                                            std::string_view start = "") {
  std::vector<std::string> packed;
  for (const std::string& name : official.full_names()) {
    const Shape shape = official.shape(name);
    if (!name.starts_with(start) || repacked.shape(name) == shape) continue;
    const Weights layer = repacked / name.substr(0, name.rfind(".weight"));
    EXPECT_EQ(static_cast<int>(layer.stored_quantization(shape.at(1))), bits) << name;
    EXPECT_EQ(layer.packed(shape.at(0), shape.at(1), bits).biases.size(0), shape.at(0));
    packed.push_back(name);
  }
  return packed;
}

TEST(LtxRepack, InBf16IsTheOfficialFilesValueForValue) {
  const PartFiles repack = open_part_files(repack_in(test_model("ltx-2.3-mlx")), kHost);
  const PartFiles official = open_part_files(official_in(test_model("ltx-2.3")), kHost);
  for (const auto part : {&PartFiles::transformer, &PartFiles::upscaler}) {
    const WeightSource &ours = (repack.*part).source(), &theirs = (official.*part).source();
    ASSERT_EQ(ours.names(), theirs.names());
    for (const std::string& name : theirs.names()) {
      EXPECT_EQ(ours.shape(name), theirs.shape(name)) << name;
      EXPECT_EQ(ours.read(name).dtype(), theirs.read(name).dtype()) << name;
      EXPECT_TRUE(to_floats(ours.read(name)) == to_floats(theirs.read(name))) << name;
    }
  }
  const auto config = [](const PartFiles& files) {
    std::string text = files.transformer.source().metadata("config").value_or("");
    std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
    return text;
  };
  EXPECT_EQ(config(repack), config(official));
}

TEST(LtxRepack, AtFullSizeGivesEveryOfficialTensorAndNoOther) {
  const PartFiles official = open_part_files(official_in(test_model("hollow/ltx-2.3")), kHost);
  for (const auto& [name, bits] : {std::pair("ltx-2.3-mlx", 0), {"ltx-2.3-mlx-q8", 8}, {"ltx-2.3-mlx-q4", 4}}) {
    const PartFiles repack = open_part_files(repack_in(test_model("hollow") / name), kHost);
    const std::vector<std::string> packed = expect_same_layout(repack.transformer, official.transformer, bits);
    EXPECT_EQ(packed.size(), bits == 0 ? 0 : 48 * (6 * 5 + 2 * 2));  // Six attentions and two feed-forwards.
    EXPECT_THAT(packed, testing::Each(HasSubstr(".transformer_blocks.")));
    EXPECT_EQ(repack.transformer.full_names().size(), official.transformer.full_names().size() + 2 * packed.size());
    EXPECT_THAT(expect_same_layout(repack.upscaler, official.upscaler, 0), testing::IsEmpty());
    EXPECT_EQ(repack.upscaler.full_names(), official.upscaler.full_names());
  }
}

TEST(LtxRepack, AtFullSizeTheFourBitGemmaHasAllOfTheLanguageModel) {
  const auto open = [](const char* folder) { return open_weights(test_model(folder) / "model.safetensors", kHost); };
  EXPECT_EQ(expect_same_layout(open("hollow/ltx-2.3-mlx-q4/gemma-3-12b-it-4bit"),
                               open("hollow/ltx-2.3/gemma-3-12b-it-qat-q4_0-unquantized"), 4, "language_model.")
                .size(),
            48 * 7 + 1);
}

// The velocities of picture and sound, end to end.
Tensor one_step(const Weights& checkpoint, const Residency& residency) {
  const Device device = checkpoint.device();
  const Transformer transformer(checkpoint, residency);
  const TransformerConfig& c = transformer.config();
  const Both<Track> tracks = {video_track(random_tensor({2, 3, 4, 128}, 1, device), /*fps=*/24),
                              audio_track(random_tensor({9, 128}, 2, device))};
  const Both<Tensor> text = {random_tensor({16, c.video.width}, 3), random_tensor({16, c.audio.width}, 4)};
  const Both<Tensor> velocity =
      transformer({tracks.video.latent, tracks.audio.latent}, {0.9F, 0.7F}, transformer.prepare(tracks, text)).front();
  return concat({velocity.video, velocity.audio}, 0);
}

TEST(LtxRepack, PackedBlocksGiveWhatTheirDequantisedWeightsDoResidentOrStreamed) {
  for (const Device device : available_devices()) {
    std::vector<Tensor> expected;
    for (const char* name : {"ltx-2.3-mlx-q8", "ltx-2.3-mlx-q4"}) {
      SCOPED_TRACE(name);
      const Weights checkpoint = open_part_files(repack_in(test_model(name)), device).transformer;
      const Tensor resident = one_step(checkpoint, {});
      expected.push_back(one_step(checkpoint.with(Quantization::none), {}));
      EXPECT_TRUE(is_close(resident, expected.back(), kPackedTolerance));
      for (const bool pinned : {true, false}) {
        EXPECT_TRUE(is_close(one_step(checkpoint, {.resident = 1, .pinned = pinned}), resident, 0));
      }
    }
    // Both are roundings of one model, and the tolerance tells them apart.
    EXPECT_FALSE(is_close(expected[0], expected[1], kPackedTolerance));
  }
}

TEST(LtxRepack, TheFourBitGemmaGivesWhatItsDequantisedWeightsDo) {
  const fs::path folder = test_model("ltx-2.3-mlx-q4") / "gemma-3-12b-it-4bit";
  const gemma::EncoderConfig config = gemma::parse_config(Config::load(folder / "config.json"));
  const std::vector<int> ids = {2, 511, 40, 0, 40, 300};
  for (const Device device : available_devices()) {
    const Weights w = open_weights(folder / "model.safetensors", device).with(DType::f32);
    const std::vector<Tensor> states = gemma::Encoder(w, config, {.resident = 0, .pinned = false})(ids);
    const Tensor table = dequantize((w / "language_model.model.embed_tokens").packed(512, 64, 4));
    EXPECT_TRUE(is_close(states.front(), take_rows(table, from_ints(ids, kHost)) * 8, 0));
    // After one layer, since each adds its own rounding.
    EXPECT_TRUE(is_close(states[1], gemma::Encoder(w.with(Quantization::none), config, {})(ids)[1], kPackedTolerance));
  }
}

TEST(LtxRepack, ThePlanCountsTheBytesThatAreStored) {
  const VideoCosts official = costs_of(official_in(test_model("hollow/ltx-2.3")));
  const VideoFormat format = {.width = 896, .height = 512, .frames = 121, .fps = {24, 1}};
  const VideoMemory memory = {.device = {Device::Kind::cuda, 0}, .free_bytes = std::int64_t{16} << 30};
  std::vector<int> resident;
  for (const auto& [name, bits] : {std::pair("ltx-2.3-mlx", 0), {"ltx-2.3-mlx-q8", 8}, {"ltx-2.3-mlx-q4", 4}}) {
    SCOPED_TRACE(name);
    const VideoModel model = repack_in(test_model("hollow") / name);
    const VideoCosts costs = costs_of(model);
    const auto expect_near = [](double actual, double expected) { EXPECT_NEAR(actual, expected, 2e-3 * expected); };
    expect_near(2.0 * (costs.blocks * costs.block + costs.around_blocks), fs::file_size(model.transformer));
    expect_near(costs.text_layer, official.text_layer);
    EXPECT_EQ(std::tie(costs.around_blocks, costs.encoder, costs.upscaler, costs.decoder, costs.sound),
              std::tie(official.around_blocks, official.encoder, official.upscaler, official.decoder, official.sound));

    const VideoCosts before_download =
        costs_of({.mlx_repack = true, .quantization = for_video(static_cast<Quantization>(bits))});
    expect_near(before_download.block, costs.block);
    EXPECT_EQ(before_download.quantization, costs.quantization);
    resident.push_back(plan_video(format, 0, costs, memory).resident_blocks);
  }
  EXPECT_GT(resident[1], 1.5 * resident[0]);
  EXPECT_EQ(resident[2], 48);
}

TEST(LtxRepack, NamesTheFileThatIsMissingDamagedOrAnother) {
  const auto refusal = [](const auto& spoil) {
    const ScratchFolder folder;
    for (const auto& entry : fs::directory_iterator(test_model("ltx-2.3-mlx"))) {
      fs::create_symlink(fs::absolute(entry.path()), folder.path() / entry.path().filename());
    }
    spoil(folder);
    return error_from(ErrorCode::bad_model, [&] { open_part_files(repack_in(folder.path()), kHost); });
  };
  const auto replacing = [](const char* file, const char* content) {
    return [=](const ScratchFolder& folder) {
      fs::remove(folder.path() / file);
      folder.write(file, content);
    };
  };
  EXPECT_THAT(refusal([](const ScratchFolder& folder) { fs::remove(folder.path() / "vocoder.safetensors"); }),
              HasSubstr("vocoder.safetensors is missing"));
  EXPECT_THAT(refusal(replacing("embedded_config.json", "{\"transf")), HasSubstr("embedded_config.json is damaged"));
  EXPECT_THAT(refusal(replacing("connector.safetensors", "version https://git-lfs.github.com/spec/v1\n")),
              HasSubstr("connector.safetensors is a Git LFS pointer"));
  EXPECT_THAT(refusal([](const ScratchFolder& folder) {
                fs::remove(folder.path() / kTransformer);
                fs::create_symlink(fs::absolute(official_in(test_model("ltx-2.3")).transformer),
                                   folder.path() / kTransformer);
              }),
              AllOf(HasSubstr(kTransformer), HasSubstr("is not the transformer of an MLX repack")));
}

}  // namespace
}  // namespace kinevox::ltx
