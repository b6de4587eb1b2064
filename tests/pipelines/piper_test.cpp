#include <algorithm>

#include "base/files.h"
#include "pipelines/listener.h"
#include "support/parity.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

SpeechModel voice(const std::string& name = "en_US-tiny-medium") {
  return {.name = name, .path = test_model("piper") / (name + ".onnx")};
}

SpeechModel trio() { return voice("en_GB-trio-high"); }

// A voice's settings with no weights beside them, so that what is refused was refused before loading.
SpeechModel without_weights(SpeechModel model, const ScratchFolder& folder) {
  folder.write("voice.onnx.json", read_file(model.path.string() + ".json"));
  model.path = folder.path() / "voice.onnx";
  return model;
}

TEST(PiperPipeline, SaysEachSentenceAtOnePeakWithAPauseBetween) {
  const auto steady = [](const char* text) { return hear(voice(), {.text = text, .sampling = {.temperature = 0}}); };
  std::vector<float> expected;
  for (const char* sentence : {"Hello there.", "How are you?"}) {
    const std::vector<float> alone = steady(sentence).samples;
    EXPECT_FLOAT_EQ(std::max(std::ranges::max(alone), -std::ranges::min(alone)), 0.9F);
    if (!expected.empty()) expected.resize(expected.size() + 22050 / 5);
    expected.insert(expected.end(), alone.begin(), alone.end());
  }
  const Heard both = steady("Hello there.\nHow are you?\n");
  EXPECT_TRUE(both.samples == expected);
  EXPECT_EQ(both.outcome.pieces, 2);
  EXPECT_EQ(both.outcome.voice, "en_US-tiny-medium");
  EXPECT_EQ(both.outcome.speaker, std::nullopt);
}

TEST(PiperPipeline, TheSeedDecidesTheNoiseAndTheTemperatureScalesIt) {
  const auto say = [](std::uint64_t seed, std::optional<double> temperature = std::nullopt) {
    return hear(voice(), {.text = "Hello.", .sampling = {.temperature = temperature}, .seed = seed}).samples;
  };
  EXPECT_TRUE(say(1) == say(1, 1));
  EXPECT_FALSE(say(1) == say(2));
  EXPECT_FALSE(say(1) == say(1, 0.5));
  EXPECT_TRUE(say(1, 0) == say(2, 0));
}

TEST(PiperPipeline, ChoosesASpeakerByNameOrNumber) {
  const Heard first = hear(trio(), {.text = "Hello."});
  const Heard by_name = hear(trio(), {.text = "Hello.", .speaker = "Ben"});
  const Heard by_number = hear(trio(), {.text = "Hello.", .speaker = "1"});
  EXPECT_EQ(first.outcome.speaker, "ada");
  EXPECT_EQ(by_number.outcome.speaker, "ben");
  EXPECT_TRUE(by_name.samples == by_number.samples);
  EXPECT_FALSE(by_name.samples == first.samples);
}

TEST(PiperPipeline, AcceptsItsOwnLanguage) {
  for (const char* language : {"English", "en", "en-US", "auto"}) {
    EXPECT_EQ(refusal_of(voice(), {.text = "Hi.", .language = language, .quantize = Quantization::none}), "accepted");
  }
}

TEST(PiperPipeline, WarnsOfSoundsThatTheVoiceLacks) {
  EXPECT_THAT(hear(voice(), {.text = "Say [[ aʘa ]] now."}).warnings, ElementsAre(HasSubstr("ʘ")));
}

TEST(PiperPipeline, PhonemesAreNotCutAtAFullStop) {
  EXPECT_EQ(hear(voice(), {.text = "Say [[ haɪ. Haɪ ]] now. Go."}).outcome.pieces, 2);
}

TEST(PiperPipeline, MarkupIsNotReadAloudUnlessAsked) {
  const std::vector<float> plain = hear(voice(), {.text = "See this page."}).samples;
  const std::string marked = "See **this** [page](https://example.com/a).";
  EXPECT_TRUE(hear(voice(), {.text = marked}).samples == plain);
  EXPECT_GT(hear(voice(), {.text = marked, .normalize = false}).samples.size(), plain.size());
}

TEST(PiperPipeline, RefusesWhatItCannotHonourBeforeLoading) {
  const ScratchFolder folder;
  const SpeechModel model = without_weights(voice(), folder);
  const std::vector<std::pair<std::string, SpeechRequest>> requests = {
      {"speaker", {.text = "Hi.", .speaker = "0"}},
      {"instruct", {.text = "Hi.", .instruct = "Whisper."}},
      {"language", {.text = "Hi.", .language = "de"}},
      {"ref_audio", {.text = "Hi.", .ref_audio = "me.wav"}},
      {"top_k", {.text = "Hi.", .sampling = {.top_k = 5}}},
      {"top_p", {.text = "Hi.", .sampling = {.top_p = 0.5}}},
      {"subtalker_temperature", {.text = "Hi.", .subtalker = {.temperature = 1}}},
      {"subtalker_top_k", {.text = "Hi.", .subtalker = {.top_k = 5}}},
      {"subtalker_top_p", {.text = "Hi.", .subtalker = {.top_p = 0.5}}},
      {"repetition_penalty", {.text = "Hi.", .repetition_penalty = 1.1}},
      {"max_tokens", {.text = "Hi.", .max_tokens = 9}},
      {"cfg_scale", {.text = "Hi.", .cfg_scale = 1.5}},
      {"steps", {.text = "Hi.", .steps = 5}},
      {"solver", {.text = "Hi.", .solver = Solver::ode}},
      {"quantize", {.text = "Hi.", .quantize = Quantization::eight_bits}},
      {"text", {.text = "... —"}}};
  for (const auto& [field, request] : requests) EXPECT_THAT(refusal_of(model, request), StartsWith(field + ": "));
  EXPECT_THAT(refusal_of(without_weights(trio(), folder), {.text = "Hi.", .speaker = "3"}),
              HasSubstr("from 0 to 2, or one of: ada, ben, cleo."));
}

}  // namespace
}  // namespace kinevox
