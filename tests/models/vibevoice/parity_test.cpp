// Against Microsoft's code, whose results tests/reference/vibevoice_parity.py has stored.
#include <fmt/core.h>

#include <array>

#include "models/vibevoice/frame_generator.h"
#include "models/vibevoice/sound_stream.h"
#include "support/parity.h"
#include "weights/safetensors.h"
#include "weights/torch_file.h"

namespace kinevox::vibevoice {
namespace {

constexpr double kTolerance = 2e-5;  // Float32 on both sides, summed in another order.

// Sinusoids of a timestep near 1000 differ by 6e-5 when their frequency is rounded the other way.
constexpr double kDiffusionTolerance = 1e-4;

class VibeVoiceParity : public testing::TestWithParam<Device> {
 protected:
  struct Script {
    std::string name;  // In the fixture.
    std::string voice;
    Denoising options;
  };

  Weights weights_of(const std::string& model) const {
    return {open_safetensors(test_model(model) / "model.safetensors"), device_};
  }

  Preset voice(const std::string& name) const {
    return {Weights(open_torch_file(test_model("vibevoice") / "voices" / (name + ".pt")), kHost), config_};
  }

  void check_stacks(const Backbone& backbone, double tolerance) const {
    const Preset preset = voice("en-Carter_man");
    Backbone::Caches caches = backbone.make_caches();
    for (int i = 0; i < config_.lower.layers; ++i) restore(caches.lower[i], preset.lower[i]);
    for (int i = 0; i < config_.upper.layers; ++i) restore(caches.upper[i], preset.upper[i]);
    const auto at = [&](int first, int second) { return from_ints(std::array{first, second}, device_); };
    const Tensor text = to_device(backbone.embed(to_ints(parts_["tokens"])), device_);

    EXPECT_TRUE(is_close(backbone.read(slice(text, 0, 0, 5), at(4, 9), caches), parts_["after_text"], tolerance));
    for (int i = 0; i < 2; ++i) {
      EXPECT_TRUE(is_close(backbone.hear(row(parts_["latents"], i), at(14 + i, 1 + i), caches),
                           parts_[fmt::format("after_frame.{}", i)], tolerance));
    }
    EXPECT_TRUE(is_close(backbone.read(slice(text, 0, 5, 7), at(9, 16), caches), parts_["after_more_text"], tolerance));
  }

  // Every seventh sample, as in the fixture. The model must stop at the frame where the reference did.
  Tensor say(const Script& script, FrameGenerator& generator, SoundStream& sound, bool with_false_draws = false) const {
    generator.begin(voice(script.voice), to_ints(speech_[script.name + ".tokens"]), script.options);
    sound.begin();
    const Tensor noise = speech_[script.name + ".noise"];
    std::vector<Tensor> latents;
    for (int i = 0; i < noise.size(0); ++i) {
      const Tensor draws = reshape(row(noise, i), {script.options.steps, -1});
      if (with_false_draws) generator.draw(draws * -1);
      const Frame frame = generator.draw(draws);
      generator.keep();
      EXPECT_EQ(frame.stops, i + 1 == noise.size(0)) << "at frame " << i;
      latents.push_back(frame.latent);
    }
    const std::vector<float> samples = sound.decode(latents);
    std::vector<float> kept;
    for (std::size_t i = 0; i < samples.size(); i += 7) kept.push_back(samples[i]);
    return from_floats(kept, {std::ssize(kept), 1}, kHost);
  }

  const Script sde_{"sde", "en-Davis_man", {}};
  const Script ode_{"ode", "en-Emma_woman", {.steps = 3, .guidance = 2, .stochastic = false}};

  Device device_ = GetParam();
  Fixture parts_{"vibevoice/parts", device_};
  Fixture speech_{"vibevoice/speech"};
  ModelConfig config_ = parse_model_config(Config::load(test_model("vibevoice") / "config.json"));
  Weights weights_ = weights_of("vibevoice");
  Backbone backbone_{weights_, config_};
  DiffusionHead head_{weights_, config_};
  AcousticDecoder decoder_{weights_, config_};
};

TEST_P(VibeVoiceParity, BothStacksContinueAVoice) { check_stacks(backbone_, kTolerance); }

// Only step by step: in a whole utterance, a random model magnifies any difference from frame to frame.
TEST_P(VibeVoiceParity, EightBitStacksStayNear) {
  check_stacks(Backbone(weights_.with(Quantization::eight_bits), config_), 0.05);
}

TEST_P(VibeVoiceParity, TheStopClassifier) {
  const Backbone endless(weights_of("vibevoice-endless"), config_);
  EXPECT_TRUE(is_close(endless.stop_logit(parts_["conditions"]) + 20, parts_["stop_logits"], kTolerance));
}

TEST_P(VibeVoiceParity, TheDiffusionHead) {
  const auto modulations = head_.modulations(parts_["conditions"], head_.embed_times({999, 200}));
  EXPECT_TRUE(is_close(head_(row(parts_["noise"], 0), modulations, 0), parts_["velocity.999"], kDiffusionTolerance));
  EXPECT_TRUE(is_close(head_(row(parts_["noise"], 0), modulations, 1), parts_["velocity.200"], kDiffusionTolerance));
}

TEST_P(VibeVoiceParity, BothSolversWithGuidance) {
  const std::vector<Denoising> cases = {{1, 1.5, false},  {2, 1, false},  {6, 3, false},
                                        {20, 1.5, false}, {5, 1.5, true}, {16, 1.3F, true}};
  for (const Denoising& options : cases) {
    const std::string name = fmt::format("latent.{}.{}", options.stochastic ? "sde" : "ode", options.steps);
    const Tensor latent = Denoiser(head_, options)(parts_["conditions"], slice(parts_["noise"], 0, 0, options.steps));
    EXPECT_TRUE(is_close(latent, parts_[name], kDiffusionTolerance)) << " for " << name;
  }
}

TEST_P(VibeVoiceParity, TheAcousticDecoderWholeAndStreamed) {
  const Tensor frames = parts_["frames"];
  std::vector<Tensor> tails = decoder_.silence();
  EXPECT_TRUE(is_close(decoder_(frames, tails), parts_["samples"], kTolerance));

  SoundStream sound(decoder_);
  for (int utterance = 0; utterance < 2; ++utterance) {
    sound.begin();
    std::vector<Tensor> pieces;
    for (const std::vector<Tensor>& latents :
         {std::vector{row(frames, 0)}, {row(frames, 1), row(frames, 2)}, {row(frames, 3)}}) {
      const std::vector<float> samples = sound.decode(latents);
      pieces.push_back(from_floats(samples, {std::ssize(samples), 1}, kHost));
    }
    EXPECT_TRUE(is_close(concat(pieces, 0), parts_["samples"], kTolerance));
  }
}

TEST_P(VibeVoiceParity, TokensToSamplesOneUtteranceAfterAnother) {
  FrameGenerator generator(backbone_, head_);
  SoundStream sound(decoder_);
  for (const Script& script : {sde_, sde_, ode_, sde_}) {
    EXPECT_TRUE(is_close(say(script, generator, sound), speech_[script.name + ".samples"], kDiffusionTolerance));
  }
}

TEST_P(VibeVoiceParity, AFrameThatIsNotKeptLeavesNoTrace) {
  FrameGenerator generator(backbone_, head_);
  SoundStream sound(decoder_);
  EXPECT_TRUE(
      is_close(say(sde_, generator, sound, /*with_false_draws=*/true), speech_["sde.samples"], kDiffusionTolerance));
}

INSTANTIATE_TEST_SUITE_P(On, VibeVoiceParity, testing::ValuesIn(available_devices()), [](const auto& test) {
  return test.param.kind == Device::Kind::cuda ? "cuda" + std::to_string(test.param.index) : to_string(test.param);
});

}  // namespace
}  // namespace kinevox::vibevoice
