// Each part of VITS, and then the whole, against what tests/reference/vits.py stored from upstream's network.
#include <gtest/gtest.h>

#include "models/vits/spline.h"
#include "models/vits/synthesizer.h"
#include "support/parity.h"
#include "weights/onnx/piper_voice.h"

namespace kinevox::vits {
namespace {

constexpr double kTolerance = 2e-5;
constexpr Scales kScales{.noise = 0.667F, .length = 1.1F, .duration_noise = 0.8F};

Tensor as_tensor(const std::vector<float>& values) { return from_floats(values, {std::ssize(values)}, kHost); }

// One sentence of one tiny voice on one device.
struct Case {
  Tensor operator[](const std::string& key) const { return fixture[sentence + key]; }

  int width() const { return static_cast<int>(fixture["hidden"].size(1)); }
  int latent() const { return static_cast<int>(fixture["mean"].size(1)); }
  int speaker_width() const { return speaker ? static_cast<int>(speaker.size(1)) : 0; }

  Weights weights;
  Fixture fixture;
  std::string sentence;
  Tensor speaker;
};

void for_each_case(const std::function<void(const Case&)>& check) {
  for (const Device device : available_devices()) {
    for (const std::string voice : {"en_US-tiny-medium", "en_GB-trio-high"}) {
      const Weights weights(open_piper_voice(test_model("piper") / (voice + ".onnx")), device);
      const Fixture fixture("vits/" + voice, device);
      for (const std::string sentence : {"", "short."}) {
        SCOPED_TRACE(testing::Message() << sentence << voice << " on " << to_string(device));
        check({weights, fixture, sentence, voice == "en_GB-trio-high" ? fixture["speaker"] : Tensor()});
      }
    }
  }
}

TEST(Vits, TextEncoderMatchesTheReference) {
  for_each_case([](const Case& c) {
    const TextEncoder::Output text = TextEncoder(c.weights / "enc_p")(c["ids"]);
    EXPECT_TRUE(is_close(text.hidden, c["hidden"], kTolerance));
    EXPECT_TRUE(is_close(text.mean, c["mean"], kTolerance));
    EXPECT_TRUE(is_close(text.log_deviation, c["log_deviation"], kTolerance));
  });
}

TEST(Vits, InverseSplineMatchesTheReferenceInEveryBinAndBeyond) {
  const Fixture reference("vits/spline");
  const std::vector<float> y = to_floats(reference["y"]);
  const std::vector<float> x = to_floats(reference["x"]);
  const std::vector<float> parameters = to_floats(reference["parameters"]);
  for (std::size_t i = 0; i < y.size(); ++i) {
    const auto spline = std::span(parameters).subspan(i * kSplineParameters).first<kSplineParameters>();
    EXPECT_NEAR(invert_spline(y[i], spline, /*gain=*/0.5), x[i], 1e-6) << "at " << y[i];
  }
}

TEST(Vits, DurationPredictorMatchesTheReference) {
  for_each_case([](const Case& c) {
    const DurationPredictor predict(c.weights / "dp", c.width(), c.speaker_width());
    const std::vector<float> log_durations = predict(c["hidden"], c.speaker, to_floats(c["duration_noise"]));
    EXPECT_TRUE(is_close(as_tensor(log_durations), c["log_durations"], kTolerance));
  });
}

TEST(Vits, FlowMatchesTheReference) {
  for_each_case([](const Case& c) {
    const Flow flow(c.weights / "flow", c.latent(), c.speaker_width());
    EXPECT_TRUE(is_close(flow(c["prior"], c.speaker), c["latent"], kTolerance));
  });
}

TEST(Vits, DecoderMatchesTheReferenceWholeAndInPieces) {
  for_each_case([](const Case& c) {
    const Decoder decode(c.weights / "dec", c.latent(), c.speaker_width());
    for (const int piece : {1000, 7}) {
      EXPECT_TRUE(is_close(as_tensor(decode(c["latent"], c.speaker, piece)), c["samples"], kTolerance)) << piece;
    }
  });
}

TEST(Vits, SentenceMatchesTheReferenceWithTheSameNoise) {
  for_each_case([](const Case& c) {
    const Synthesizer voice(c.weights);
    int draws = 0;
    const Noise noise = [&](std::size_t count) {
      std::vector<float> values = to_floats(c[draws++ == 0 ? "duration_noise" : "prior_noise"]);
      EXPECT_EQ(count, values.size());
      values.resize(count);
      return values;
    };
    const Utterance utterance = voice.speak(to_ints(c["ids"]), voice.speakers() - 1, kScales, noise);
    ASSERT_EQ(utterance.frames, to_ints(c["frames"]));
    EXPECT_TRUE(is_close(as_tensor(utterance.samples), c["samples"], kTolerance));
  });
}

TEST(Vits, TheSeedDecidesTheSpeechUnlessTheNoiseIsZero) {
  for_each_case([](const Case& c) {
    const Synthesizer voice(c.weights);
    const auto say = [&](const Scales& scales, std::uint64_t seed) {
      Random random(seed);
      return voice(to_ints(c["ids"]), 0, scales, random);
    };
    const Scales still{.noise = 0, .duration_noise = 0};
    EXPECT_TRUE(say(kScales, 1) == say(kScales, 1));
    EXPECT_FALSE(say(kScales, 1) == say(kScales, 2));
    EXPECT_TRUE(say(still, 1) == say(still, 2));
  });
}

}  // namespace
}  // namespace kinevox::vits
