#include "models/ltx/audio/decoder.h"
#include "models/ltx/audio/encoder.h"
#include "models/ltx/audio/vocoder.h"
#include "models/ltx/autoencoder_support.h"

namespace kinevox::ltx {
namespace {

using testing::HasSubstr;

constexpr double kTolerance = 2e-5;
constexpr double kWaveformTolerance = 1e-4;  // Two hundred layers of sines.

class LtxAudio : public AutoencoderParity {};

TEST_P(LtxAudio, DecodesOneTokenAndSeveral) {
  const AudioDecoder decoder(open(files.audio));
  EXPECT_TRUE(is_close(decoder(slice(reference("tokens"), 0, 0, 1)), reference("1/mel"), kTolerance));
  EXPECT_TRUE(is_close(decoder(reference("tokens")), reference("3/mel"), kTolerance));

  const Tensor narrow = AudioDecoder(open(files.audio).with(DType::bf16))(reference("tokens"));
  EXPECT_EQ(narrow.dtype(), DType::bf16);
  EXPECT_TRUE(is_close(narrow, reference("3/mel"), 5e-2));
}

TEST_P(LtxAudio, EncodesSoundOfAnyLength) {
  const Fixture expected("ltx/encoders");
  const Tensor sound = cast(expected["sound"], DType::f32);
  const AudioEncoder encoder(open(files.audio));
  for (const int length : {600, 640, 3999}) {
    const Tensor tokens = encoder(slice(sound, 0, 0, length));
    EXPECT_TRUE(is_close(tokens, expected["sound/" + std::to_string(length)], kTolerance)) << length;
  }
  EXPECT_EQ(encoder(slice(sound, 0, 0, 1)).shape(), Shape({1, 128}));

  const Tensor narrow = AudioEncoder(open(files.audio).with(DType::bf16))(sound);
  EXPECT_EQ(narrow.dtype(), DType::f32);
  EXPECT_TRUE(is_close(narrow, expected["sound/3999"], 5e-2));
}

TEST_P(LtxAudio, MakesSoundInFloat32EvenAmongBf16Models) {
  const Vocoder vocoder(open(files.audio).with(DType::bf16));
  for (const std::string count : {"1", "3"}) {
    SCOPED_TRACE(count);
    const Tensor mel = reference(count + "/mel");
    const Tensor narrowband = reference(count + "/narrowband");
    EXPECT_TRUE(is_close(vocoder.narrowband(mel), narrowband, kWaveformTolerance));
    EXPECT_TRUE(is_close(vocoder.extend(narrowband), reference(count + "/samples"), kWaveformTolerance));
    EXPECT_TRUE(is_close(vocoder(mel), reference(count + "/samples"), kWaveformTolerance));
  }
  EXPECT_EQ(vocoder(cast(reference("1/mel"), DType::bf16)).dtype(), DType::f32);
  EXPECT_TRUE(
      is_close(vocoder(slice(reference("3/mel"), 0, 0, 5) * 20), reference("loud/samples"), 20 * kWaveformTolerance));
  EXPECT_TRUE(is_close(vocoder.extend(zeros({160, 2}, device)), reference("silence/samples"), kWaveformTolerance));
}

INSTANTIATE_TEST_SUITE_P(, LtxAudio, devices_and_versions());

std::shared_ptr<EditedFile> tiny_file() { return std::make_shared<EditedFile>(autoencoder_files("2.5").audio); }

void load(const std::shared_ptr<EditedFile>& file) {
  const AudioEncoder encoder({file, kHost});
  const AudioDecoder decoder({file, kHost});
  const Vocoder vocoder({file, kHost});
}

// The hollow files have the published headers, which test_ltx_files.py pins.
TEST(LtxAudioFile, OnlyTheInverseTransformIsSkipped) {
  for (const std::string version : {"2.3", "2.5"}) {
    const auto file = std::make_shared<EditedFile>(autoencoder_files(version, "hollow/").audio);
    file->thin = true;
    load(file);
    EXPECT_THAT(file->unread("audio_vae."), testing::IsEmpty());
    EXPECT_THAT(file->unread("vocoder."), testing::ElementsAre("vocoder.mel_stft.stft_fn.inverse_basis"));
  }
}

TEST(LtxAudioFile, WithoutMetadataItSoundsTheSame) {
  const auto file = tiny_file();
  file->config = std::nullopt;
  const Fixture reference("ltx/autoencoders-2.5");
  const Tensor mel = AudioDecoder({file, kHost})(reference["tokens"]);
  EXPECT_TRUE(is_close(Vocoder({file, kHost})(mel), reference["3/samples"], kWaveformTolerance));
}

TEST(LtxAudioFile, ASettingThatIsNotImplementedIsRefused) {
  const std::vector<std::array<std::string, 3>> edits = {
      {R"("height")", R"("width")", "causality_axis"},
      {R"("attn_resolutions": [])", R"("attn_resolutions": [64])", "attn_resolutions"},
      {R"("snakebeta")", R"("snake")", "vocoder.vocoder.activation"},
      {R"("use_tanh_at_final": false)", R"("use_tanh_at_final": true)", "use_tanh_at_final"},
      {"[5, 2, 2, 2, 2, 2]", "[5, 2, 2, 2, 2]", "call for 6 numbers"},
      {"[5, 2, 2, 2, 2, 2]", "[4, 2, 2, 2, 2, 2]", "by exactly 4"},
      {"[6, 5, 2, 2, 2]", "[6, 5, 4, 2, 2]", "product must be 240"},
      {"[[1, 3, 5]", "[[1, 0, 5]", "resblock_dilation_sizes[0]"},
      {R"("hop_length": 160)", R"("hop_length": 256)", "stft.hop_length"},
      {"48000", "44100", "output_sampling_rate"}};
  for (const auto& [from, to, named] : edits) {
    const auto file = tiny_file();
    file->replace_in_config(from, to);
    EXPECT_THAT(refusal_of([&] { load(file); }), HasSubstr(named));
  }
}

TEST(LtxAudioFile, TheOlderVocoderIsRefusedByName) {
  const auto file = tiny_file();
  file->remove("vocoder.");
  file->shapes["vocoder.conv_pre.weight"] = {1024, 128, 7};
  EXPECT_THAT(refusal_of([&] { load(file); }), HasSubstr("LTX-2.0"));
}

}  // namespace
}  // namespace kinevox::ltx
