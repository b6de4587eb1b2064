#include "models/qwen3_tts/codec_encoder.h"
#include "models/qwen3_tts/speaker_encoder.h"
#include "models/qwen3_tts/test_model.h"
#include "support/scratch.h"

namespace kinevox::qwen3_tts {
namespace {

class Encoders : public OnEachDevice {
 protected:
  Tensor ending(int samples) const { return slice(recording_, 0, recording_.size(0) - samples, recording_.size(0)); }

  Tensor recording_ = parts_["recording"];
};
KINEVOX_RUN_ON_EACH_DEVICE(Encoders);

TEST_P(Encoders, MelSpectrogramMatchesDownToSilence) {
  EXPECT_TRUE(is_close(LogMel(kSpeakerMel, device_)(recording_), parts_["mel"], kTolerance));
}

TEST_P(Encoders, SpeakerVectorMatchesFromEitherLayoutOfConvolutions) {
  for (const std::string name : {"qwen3-tts", "qwen3-tts-mlx-8bit"}) {
    const TestModel model(name, device_);
    // The talker's quantisation must not reach it.
    const SpeakerEncoder encoder(model.weights.with(Quantization::four_bits), model.config.speaker_encoder);
    EXPECT_TRUE(is_close(encoder(recording_), parts_[name + "/speaker"], kTolerance)) << name;
  }
}

TEST_P(Encoders, SpeakerEncoderTakesTheShortestRecordingThatTheReferenceDoesAndRefusesLess) {
  const TestModel model("qwen3-tts", device_);
  const SpeakerEncoder encoder(model.weights, model.config.speaker_encoder);
  EXPECT_TRUE(is_close(encoder(ending(1280)), parts_["shortest/speaker"], kTolerance));
  const std::string message = error_from(ErrorCode::invalid_request, [&] { encoder(ending(1279)); });
  EXPECT_NE(message.find("53 ms"), std::string::npos) << message;
}

TEST_P(Encoders, CodecEncoderMatchesFromLessThanAFrameToPastItsNominalWindow) {
  const TestModel model("qwen3-tts-endless", device_);
  const CodecEncoder encoder(model.codec_weights, model.codec_config);
  const std::vector<std::pair<std::string, Tensor>> clips = {
      {"blip", ending(100)}, {"second", recording_}, {"long", concat(std::vector(12, recording_), 0)}};
  for (const auto& [name, samples] : clips) {
    EXPECT_TRUE(is_close(encoder.latents(samples), parts_[name + "/latents"], kTolerance)) << name;
    EXPECT_EQ(encoder(samples), to_frames(parts_[name + "/codes"])) << name;
  }
}

TEST_P(Encoders, CodecEncoderPassesOverEntriesThatWereNeverUsed) {
  const TestModel model("qwen3-tts", device_);
  EXPECT_EQ(CodecEncoder(model.codec_weights, model.codec_config)(recording_),
            to_frames(parts_["unused_entries/codes"]));
}

}  // namespace
}  // namespace kinevox::qwen3_tts
