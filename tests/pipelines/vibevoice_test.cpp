#include <fmt/core.h>

#include <map>

#include "listener.h"
#include "support/parity.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::size_t kVibeFrame = 3200;

constexpr const char* kVibeText = "Hello there, you.";  // Three windows of tokens.

SpeechModel model(const std::string& name = "vibevoice") {
  const std::filesystem::path folder = test_model(name);
  return {.family = SpeechModel::Family::vibevoice,
          .name = name,
          .path = folder,
          .tokenizer = folder,
          .presets = folder / "voices"};
}

std::string numbered_sentences(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format("This is sentence number {} of a rather long story. ", i);
  return text;
}

// The reference was given the noise of this seed, and every seventh of its samples is stored.
TEST(VibeVoicePipeline, SaysWhatMicrosoftsCodeSays) {
  const Fixture reference("vibevoice/speech");
  const std::map<std::string, SpeechRequest> requests = {
      {"sde", {.text = kVibeText, .voice = "en-Davis_man"}},
      {"ode", {.text = " Zürich!\n", .voice = "EN-emma_woman", .cfg_scale = 2, .steps = 3, .solver = Solver::ode}}};
  for (const Device device : available_devices()) {
    for (auto [name, request] : requests) {
      request.seed = 7, request.quantize = Quantization::none, request.device = device;
      const Heard heard = hear(model(), request);
      std::vector<float> kept;
      for (std::size_t i = 0; i < heard.samples.size(); i += 7) kept.push_back(heard.samples[i]);
      EXPECT_TRUE(is_close(from_floats(kept, {std::ssize(kept), 1}, kHost), reference[name + ".samples"], 1e-4))
          << name;
    }
  }
}

TEST(VibeVoicePipeline, AListenerGetsTheSameSamplesFrameByFrame) {
  const Heard whole = hear(model(), {.text = kVibeText});
  const Heard live = hear(model(), {.text = kVibeText}, /*live=*/true);
  EXPECT_TRUE(live.samples == whole.samples);
  EXPECT_THAT(live.chunks, Each(kVibeFrame));
  EXPECT_EQ(whole.outcome.voice, "en-Carter_man");
  EXPECT_EQ(whole.outcome.quantize, Quantization::eight_bits);
  EXPECT_FALSE(hear(model(), {.text = kVibeText, .seed = 1}).samples == whole.samples);
}

TEST(VibeVoicePipeline, NumbersAreReadInTheVoicesLanguageAndQuotesAreStraightened) {
  const auto said = [](const char* text, const char* voice, bool normalize) {
    return hear(model(), {.text = text, .voice = voice, .normalize = normalize}).samples;
  };
  EXPECT_TRUE(said("Ja, 3 Tage.", "de-Spk0_man", true) == said("Ja, drei Tage.", "de-Spk0_man", false));
  EXPECT_TRUE(said("Ja, 3 Tage.", "en-Davis_man", true) == said("Ja, three Tage.", "en-Davis_man", false));
  EXPECT_TRUE(said("“It’s”", "en-Davis_man", false) == said("\"It's\"", "en-Davis_man", false));
}

TEST(VibeVoicePipeline, NarrationsThatTakeTurnsDoNotMix) {
  const SpeechRequest first{.text = numbered_sentences(12), .steps = 1};
  const SpeechRequest second{.text = "One paragraph.\n\nAnd another.", .voice = "en-Emma_woman", .steps = 2};
  const auto pipeline = open_speech_pipeline(model(), kHost, {});
  Heard long_one;
  Heard short_one;
  Narration narration(*pipeline, first, long_one.sink(false));
  narration.say_piece();
  say_all(*pipeline, second, short_one.sink(true));
  while (!narration.finished()) narration.say_piece();

  EXPECT_GT(narration.outcome().pieces, 1);
  EXPECT_TRUE(long_one.samples == hear(model(), first).samples);
  EXPECT_TRUE(short_one.samples == hear(model(), second).samples);
}

TEST(VibeVoicePipeline, AStopBeforeTheTextIsReadIsNeverASuccess) {
  for (const bool live : {false, true}) {
    Heard heard;
    const auto pipeline = open_speech_pipeline(model("vibevoice-hasty"), kHost, {});
    EXPECT_THAT(
        error_from(ErrorCode::generation_failed, [&] { say_all(*pipeline, {.text = kVibeText}, heard.sink(live)); }),
        HasSubstr("stopped before it had read \"Hello there, you.\""));
    EXPECT_TRUE(heard.samples.empty());
  }
  // One window holds all of this, so any stop is in time.
  EXPECT_EQ(hear(model("vibevoice-hasty"), {.text = "Hi."}).samples.size(), kVibeFrame);
}

TEST(VibeVoicePipeline, AnEarlyStopIsRetriedAlsoForAListener) {
  const auto pipeline = open_speech_pipeline(model("vibevoice-fickle"), kHost, {});
  int by_redrawing = 0;
  int after_a_false_start = 0;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const SpeechRequest request{.text = "Zürich!", .steps = 2, .seed = seed};  // Read after six frames.
    Heard whole;
    Heard live;
    try {
      whole.outcome = say_all(*pipeline, request, whole.sink(false));
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("tried 3 times"));
      continue;
    }
    EXPECT_GT(whole.samples.size(), 6 * kVibeFrame);
    EXPECT_EQ(say_all(*pipeline, request, live.sink(true)).retries, whole.outcome.retries);
    ASSERT_GE(live.samples.size(), whole.samples.size());
    EXPECT_TRUE(std::equal(whole.samples.rbegin(), whole.samples.rend(), live.samples.rbegin()));
    EXPECT_EQ(live.warnings.empty(), live.samples.size() == whole.samples.size());
    by_redrawing += whole.outcome.retries == 0;
    after_a_false_start += !live.warnings.empty();
  }
  EXPECT_GT(by_redrawing, 0);
  EXPECT_GT(after_a_false_start, 0);
}

TEST(VibeVoicePipeline, ARunawayIsAnErrorUnlessTheLimitWasAskedFor) {
  const auto pipeline = open_speech_pipeline(model("vibevoice-endless"), kHost, {});
  const auto failure = [&](Heard& heard, bool live) {
    return error_from(ErrorCode::generation_failed,
                      [&] { say_all(*pipeline, {.text = "Hi.", .steps = 1}, heard.sink(live)); });
  };
  Heard whole;
  Heard live;
  EXPECT_THAT(failure(whole, false), testing::AllOf(HasSubstr("did not stop"), HasSubstr("tried 3 times")));
  EXPECT_TRUE(whole.samples.empty());
  EXPECT_THAT(failure(live, true), HasSubstr("cannot be taken back"));

  const Heard limited = hear(model("vibevoice-endless"), {.text = "Hi.", .max_tokens = 61, .steps = 1});
  EXPECT_EQ(limited.samples.size(), 60 * kVibeFrame);
  EXPECT_TRUE(limited.outcome.truncated);
}

TEST(VibeVoicePipeline, WhatItCannotHonourIsRefusedByName) {
  const std::map<std::string, SpeechRequest> requests = {{"speaker", {.speaker = "0"}},
                                                         {"instruct", {.instruct = "Calmly."}},
                                                         {"language", {.language = "german"}},
                                                         {"ref_audio", {.ref_audio = "a.wav"}},
                                                         {"ref_text", {.ref_text = "A."}},
                                                         {"temperature", {.sampling = {.temperature = 1}}},
                                                         {"top_k", {.sampling = {.top_k = 1}}},
                                                         {"top_p", {.sampling = {.top_p = 1}}},
                                                         {"subtalker_temperature", {.subtalker = {.temperature = 1}}},
                                                         {"subtalker_top_k", {.subtalker = {.top_k = 1}}},
                                                         {"subtalker_top_p", {.subtalker = {.top_p = 1}}},
                                                         {"repetition_penalty", {.repetition_penalty = 1}},
                                                         {"voice", {.voice = "../voices/en-Davis_man"}}};
  for (auto [field, request] : requests) {
    request.text = kVibeText;
    EXPECT_THAT(refusal_of(model(), request), StartsWith(field + ": "));
  }
  EXPECT_THAT(refusal_of(model(), {.text = kVibeText, .voice = "en-Davis_men"}),
              HasSubstr("Did you mean en-Davis_man"));
}

TEST(VibeVoicePipeline, ADamagedOrMissingVoiceIsNamed) {
  const ScratchFolder folder;
  SpeechModel files = model();
  files.presets = folder.path();
  const auto failure = [&] { return error_from(ErrorCode::bad_model, [&] { hear(files, {.text = kVibeText}); }); };
  EXPECT_THAT(failure(), HasSubstr("holds no voice"));
  folder.write("mine.pt", "not a zip");
  EXPECT_THAT(failure(), HasSubstr("mine.pt"));
}

}  // namespace
}  // namespace kinevox
