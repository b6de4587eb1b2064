#include "hub/choice.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::HasSubstr;

ModelChoice choose(const SpeechNeeds& needs, const std::vector<std::string>& ready = {}) {
  std::vector<ListedModel> models;
  for (const CatalogEntry& entry : catalog()) {
    const bool is_ready = std::ranges::find(ready, entry.name) != ready.end();
    models.push_back({.name = std::string(entry.name),
                      .kind = entry.kind,
                      .state = is_ready ? ListedModel::State::ready : ListedModel::State::incomplete});
  }
  return choose_model(needs, models);
}

TEST(ChooseModel, APlainRequestTakesTheStarterVoiceAndTellsOfTheBetterModel) {
  const ModelChoice choice = choose({}, {"en_GB-cori-high", "qwen3-tts-1.7b-voicedesign", "qwen3-tts-codec"});
  EXPECT_EQ(choice.name, "en_US-ljspeech-medium");
  EXPECT_THAT(choice.note, HasSubstr("`kinevox pull qwen3-tts` (2.50 GB)"));
}

TEST(ChooseModel, APlainRequestTakesQwenFromDiskAndPrefersPresets) {
  EXPECT_EQ(choose({}, {"qwen3-tts-mlx-4bit"}).name, "qwen3-tts-mlx-4bit");
  const ModelChoice choice = choose({}, {"qwen3-tts-0.6b-base", "qwen3-tts-1.7b-customvoice"});
  EXPECT_EQ(choice.name, "qwen3-tts-1.7b-customvoice");
  EXPECT_EQ(choice.note, "");
}

TEST(ChooseModel, APiperVoiceMeansPiper) {
  EXPECT_EQ(choose({.voice = "en_GB-cori-high", .qwen3_tts = true}, {"qwen3-tts"}).name, "en_GB-cori-high");
  EXPECT_EQ(choose({.voice = "voices/mine.onnx"}, {"qwen3-tts"}).name, "voices/mine.onnx");
}

TEST(ChooseModel, WithNothingOnDiskTheSmallestThatFitsIsAnnounced) {
  EXPECT_EQ(choose({.cloning = true}).name, "qwen3-tts-0.6b-base");
  EXPECT_EQ(choose({.voice = "Ryan"}).name, "qwen3-tts");
  EXPECT_EQ(choose({.voice = "ono_anna", .instruct = true}).name, "qwen3-tts-1.7b-customvoice");
  EXPECT_EQ(choose({.instruct = true}).name, "qwen3-tts-1.7b-voicedesign");
  EXPECT_EQ(choose({.qwen3_tts = true}).name, "qwen3-tts");
  EXPECT_THAT(choose({.cloning = true}).note, HasSubstr("qwen3-tts-0.6b-base (2.52 GB)"));
}

TEST(ChooseModel, OnlyAFittingModelOnDiskWinsOverADownload) {
  EXPECT_EQ(choose({.cloning = true}, {"qwen3-tts", "qwen3-tts-mlx-8bit"}).name, "qwen3-tts-mlx-8bit");
  EXPECT_EQ(choose({.qwen3_tts = true}, {"qwen3-tts-1.7b-base"}).name, "qwen3-tts-1.7b-base");
  EXPECT_EQ(choose({.voice = "ryan", .instruct = true}, {"qwen3-tts"}).name, "qwen3-tts-1.7b-customvoice");
}

TEST(ChooseModel, VibeVoiceIsChosenByItsPresetsAndOptions) {
  EXPECT_EQ(choose({.voice = "EN-emma_woman"}, {"qwen3-tts"}).name, kVibeVoiceModel);
  EXPECT_EQ(choose({.voice = "de-Spk0_man", .qwen3_tts = true}).name, kVibeVoiceModel);
  EXPECT_EQ(choose({.vibevoice = true}, {"qwen3-tts"}).name, kVibeVoiceModel);
  EXPECT_EQ(choose({.voice = "ryan", .vibevoice = true}).name, kMainModel);
}

TEST(ChooseModel, VibeVoiceOnDiskServesAPlainRequestThatItCanHonour) {
  EXPECT_EQ(choose({.no_piper = true}, {"realtime-0.5b", "qwen3-tts-0.6b-base"}).name, kVibeVoiceModel);
  EXPECT_EQ(choose({}, {"realtime-0.5b", "qwen3-tts"}).name, kMainModel);
  EXPECT_EQ(choose({.qwen3_tts = true}, {"realtime-0.5b"}).name, kMainModel);
  EXPECT_EQ(choose({.no_vibevoice = true}, {"realtime-0.5b"}).name, kStarterVoice);
  EXPECT_EQ(choose({.no_piper = true}).name, kMainModel);
}

TEST(ChooseModel, AnUnknownPresetStartsNoDownload) {
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [] { choose({.voice = "rian"}); }),
              HasSubstr("Did you mean ryan"));
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [] { choose({.voice = "emma", .vibevoice = true}); }),
              HasSubstr("Did you mean en-Emma_woman"));
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [] { choose({.voice = "ljspeech"}); }),
              HasSubstr("Did you mean en_US-ljspeech-medium"));
}

}  // namespace
}  // namespace kinevox
