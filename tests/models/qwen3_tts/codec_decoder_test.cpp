#include "models/qwen3_tts/codec_decoder.h"

#include <algorithm>
#include <cmath>

#include "models/qwen3_tts/test_model.h"

namespace kinevox::qwen3_tts {
namespace {

// The fixture is 26 frames decoded at once, and the tiny codec's window is 8.
class CodecDecoding : public OnEachDevice {
 protected:
  std::span<const Frame> frames(int begin, int end) const { return std::span(frames_).subspan(begin, end - begin); }

  // Decodes these frames, and compares the samples with the same part of the whole.
  testing::AssertionResult continues(CodecDecoder::State& state, int begin, int end) const {
    const Tensor expected = slice(parts_["decoder/samples"], 0, begin * 1920, end * 1920);
    return is_close(decoder_(frames(begin, end), state), expected, kWaveformTolerance)
           << " in frames " << begin << " to " << end;
  }

  TestModel model_{"qwen3-tts", device_};
  CodecDecoder decoder_{model_.codec_weights, model_.codec_config};
  std::vector<Frame> frames_ = to_frames(parts_["decoder/codes"]);
};
KINEVOX_RUN_ON_EACH_DEVICE(CodecDecoding);

TEST_P(CodecDecoding, MatchesPastItsWindow) {
  CodecDecoder::State state = decoder_.start();
  EXPECT_TRUE(continues(state, 0, 26));
}

class RoundedToBf16 : public WeightSource {
 public:
  explicit RoundedToBf16(const std::filesystem::path& file) : source_(open_safetensors(file)) {}

  std::string file() const override { return source_->file(); }
  std::vector<std::string> names() const override { return source_->names(); }
  std::optional<Shape> shape(const std::string& name) const override { return source_->shape(name); }
  Tensor read(const std::string& name) const override {
    return cast(cast(source_->read(name), DType::bf16), DType::f32);
  }

 private:
  std::shared_ptr<const WeightSource> source_;
};

// The package loads its codec in bf16. Rounding only its weights so is the least that this costs it.
TEST_P(CodecDecoding, HalfPrecisionCostsATenthOfWhatBf16WeightsDo) {
  const auto error_of = [&](const CodecDecoder& decoder) {
    CodecDecoder::State state = decoder.start();
    const Tensor head = decoder(frames(0, 5), state);
    const Tensor error = concat({head, decoder(frames(5, 26), state)}, 0) - parts_["decoder/samples"];
    return std::sqrt(to_floats(mean(error * error, 0)).at(0));
  };
  CodecConfig half = model_.codec_config;
  half.decoder.half = true;
  const Weights rounded(std::make_shared<RoundedToBf16>(model_.folder / "speech_tokenizer/model.safetensors"), device_);
  EXPECT_LT(error_of(CodecDecoder(model_.codec_weights, half)),
            error_of(CodecDecoder(rounded, model_.codec_config)) / 10);
}

TEST_P(CodecDecoding, UnevenPiecesMatchTheWhole) {
  CodecDecoder::State state = decoder_.start();
  int begin = 0;
  for (const int end : {1, 2, 5, 6, 17, 18, 19, 26}) EXPECT_TRUE(continues(state, std::exchange(begin, end), end));
}

TEST_P(CodecDecoding, APrimedStreamMatchesOneThatDecodedTheReference) {
  for (const int length : {1, 9, 10, 11, 23}) {
    CodecDecoder::State state = decoder_.start(frames(0, length));
    EXPECT_TRUE(continues(state, length, length + 3));
  }
}

TEST_P(CodecDecoding, TheVocoderForgetsAllButTenFrames) {
  const Vocoder vocoder(model_.codec_weights / "decoder", model_.codec_config.decoder);
  const Tensor latents = random_tensor({16, model_.codec_config.decoder.latent_width}, 1, device_);
  const auto last_frame_after = [&](int history) {
    Vocoder::State state = vocoder.make_state();
    return slice(vocoder(slice(latents, 0, 15 - history, 16), state), 0, history * 1920, (history + 1) * 1920);
  };
  EXPECT_EQ(vocoder.reach(), 10);
  EXPECT_TRUE(is_close(last_frame_after(vocoder.reach()), last_frame_after(15), kWaveformTolerance));
}

TEST_P(CodecDecoding, ForksDisturbNeitherEachOtherNorTheirOrigin) {
  CodecDecoder::State origin = decoder_.start(frames(0, 11));
  ASSERT_TRUE(continues(origin, 11, 12));  // Which leaves it with spare room.
  CodecDecoder::State first = origin.fork();
  CodecDecoder::State second = origin.fork();
  CodecDecoder::State third = origin.fork();
  EXPECT_TRUE(continues(origin, 12, 14));
  EXPECT_TRUE(continues(first, 12, 14));
  decoder_(frames(0, 3), second);
  EXPECT_TRUE(continues(origin, 14, 17));
  EXPECT_TRUE(continues(first, 14, 17));
  EXPECT_TRUE(continues(third, 12, 17));
}

TEST_P(CodecDecoding, LoudSamplesAreClamped) {
  const Vocoder vocoder(model_.codec_weights / "decoder", model_.codec_config.decoder);
  Vocoder::State state = vocoder.make_state();
  const Tensor loud = random_tensor({2, model_.codec_config.decoder.latent_width}, 1, device_) * 1000;
  const auto [least, most] = std::ranges::minmax(to_floats(vocoder(loud, state)));
  EXPECT_EQ(least, -1);
  EXPECT_EQ(most, 1);
}

}  // namespace
}  // namespace kinevox::qwen3_tts
