#include "models/ltx/autoencoder_support.h"
#include "models/ltx/video_vae/decoder.h"
#include "models/ltx/video_vae/encoder.h"
#include "models/ltx/video_vae/upscaler.h"

namespace kinevox::ltx {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

std::shared_ptr<EditedFile> tiny_vae() { return std::make_shared<EditedFile>(autoencoder_files("2.5").video); }

void load_vae(const std::shared_ptr<EditedFile>& file) {
  const VideoVaeConfig config = read_video_vae_config({file, kHost});
  const VideoEncoder encoder(config);
  const VideoDecoder decoder(config);
}

void load_upscaler(const std::shared_ptr<EditedFile>& file) {
  const Upscaler upscaler({file, kHost}, LatentStatistics(read_video_vae_config({tiny_vae(), kHost})));
}

// The hollow files have the published headers, which test_ltx_files.py pins.
TEST(LtxVideoVaeFile, EveryPublishedTensorIsReadWithOrWithoutMetadata) {
  for (const std::string version : {"2.3", "2.5"}) {
    for (const bool metadata : {true, false}) {
      const AutoencoderFiles files = autoencoder_files(version, "hollow/");
      const auto vae = std::make_shared<EditedFile>(files.video);
      const auto upscaler = std::make_shared<EditedFile>(files.upscaler);
      vae->thin = upscaler->thin = true;
      if (!metadata) vae->config = upscaler->config = std::nullopt;
      load_vae(vae);
      load_upscaler(upscaler);
      EXPECT_EQ(vae->seen.size(), 170);
      EXPECT_THAT(vae->unread(version == "2.3" ? "vae." : ""), IsEmpty());
      EXPECT_THAT(upscaler->unread(""), IsEmpty());
    }
  }
}

TEST(LtxVideoVaeFile, LostOrGarbledMetadataMeansThePublishedOrder) {
  const VideoVaeConfig intact = read_video_vae_config({tiny_vae(), kHost});
  for (const std::optional<std::string>& text : {std::optional<std::string>(), {"{'vae': {}}"}, {"{}"}, {"[]"}}) {
    const auto file = tiny_vae();
    file->config = text;
    const VideoVaeConfig config = read_video_vae_config({file, kHost});
    EXPECT_TRUE(config.encoder == intact.encoder && config.decoder == intact.decoder);
  }
}

TEST(LtxVideoVaeFile, ASettingThatIsNotImplementedIsRefused) {
  const std::vector<std::array<std::string, 3>> edits = {
      {R"("zeros")", R"("reflect")", "vae.spatial_padding_mode"},
      {R"("pixel_norm")", R"("group_norm")", "vae.norm_layer"},
      {R"("causal_decoder": false)", R"("causal_decoder": true)", "vae.causal_decoder"},
      {R"("timestep_conditioning": false)", R"("timestep_conditioning": true)", "vae.timestep_conditioning"},
      {R"("res_x")", R"("attn")", "vae.encoder_blocks[0]"},
      {R"("compress_all", {)", R"("compress_all", {"residual": true, )", "vae.decoder_blocks[5][1].residual"},
      {R"("compress_time")", R"("compress_space")", "halve both time and space"}};
  for (const auto& [from, to, named] : edits) {
    const auto file = tiny_vae();
    file->replace_in_config(from, to);
    EXPECT_THAT(refusal_of([&] { load_vae(file); }), HasSubstr(named));
  }
}

TEST(LtxVideoVaeFile, AMissingBlockIsNamed) {
  for (const std::string block : {"decoder.up_blocks.6.res_blocks.3.", "encoder.down_blocks.8."}) {
    const auto file = std::make_shared<EditedFile>(autoencoder_files("2.5", "hollow/").video);
    file->thin = true;
    file->remove(block);
    EXPECT_THAT(refusal_of([&] { load_vae(file); }), HasSubstr("lacks the tensor " + block));
  }
}

TEST(LtxVideoVaeFile, OtherAutoencodersAreRefusedByName) {
  const auto diffusion = tiny_vae();
  diffusion->shapes["decoder.conv_in_x_t.weight"] = {256, 48};
  EXPECT_THAT(refusal_of([&] { load_vae(diffusion); }), HasSubstr("diffusion decoder"));

  const auto older = std::make_shared<EditedFile>(autoencoder_files("2.3", "hollow/").video);
  older->remove("vae.decoder.up_blocks.7");
  older->remove("vae.decoder.up_blocks.8");
  EXPECT_THAT(refusal_of([&] { load_vae(older); }), HasSubstr("LTX-2.0"));
}

TEST(LtxVideoVaeFile, OtherUpscalersAreRefusedByName) {
  const auto file = std::make_shared<EditedFile>(autoencoder_files("2.5").upscaler);
  file->shapes["upsampler.0.weight"] = {128, 64, 3, 3, 3};
  EXPECT_THAT(refusal_of([&] { load_upscaler(file); }), HasSubstr("temporal upscaler"));
  file->remove("upsampler.0");
  file->shapes["upsampler.conv.weight"] = {256, 64, 3, 3};
  EXPECT_THAT(refusal_of([&] { load_upscaler(file); }), HasSubstr("x1.5"));
}

}  // namespace
}  // namespace kinevox::ltx
