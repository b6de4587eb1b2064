// What the hub does with no network: names, folders and the kinds of model.
#include <gmock/gmock.h>

#include "hub/hub.h"
#include "hub/layout.h"
#include "hub/voices.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::HasSubstr;
using enum ModelKind::Variant;

class OfflineHub : public testing::Test {
 protected:
  std::string folder_with(std::string_view config) const {
    return scratch_.write("m/config.json", config).parent_path();
  }

  std::string refusal(ErrorCode code, const std::string& name) const {
    return error_from(code, [&] { hub_.get(name); });
  }

  ScratchFolder scratch_;
  Hub hub_{{.cache = scratch_.path() / "cache", .offline = "HF_HUB_OFFLINE"}};
};

TEST_F(OfflineHub, KnowsTheKindOfACatalogModelWithoutItsFiles) {
  EXPECT_EQ(hub_.kind("qwen3-tts"), (ModelKind{custom_voice, true}));
  EXPECT_EQ(hub_.kind("qwen3-tts-0.6B-CustomVoice"), (ModelKind{custom_voice, true}));
  EXPECT_EQ(hub_.kind("Qwen/Qwen3-TTS-12Hz-1.7B-VoiceDesign"), (ModelKind{voice_design, false}));
  EXPECT_EQ(hub_.kind("qwen3-tts-mlx-8bit"), (ModelKind{base, false}));
  EXPECT_EQ(hub_.kind("fr_FR-siwis-low"), ModelKind{piper});
}

TEST_F(OfflineHub, ReadsTheKindOfAFolderFromItsConfig) {
  EXPECT_EQ(hub_.kind(folder_with(
                R"({"model_type": "qwen3_tts", "tts_model_type": "custom_voice", "tts_model_size": "0b6"})")),
            (ModelKind{custom_voice, true}));
  EXPECT_EQ(hub_.kind(folder_with(R"({"model_type": "qwen3_tts", "model_size": "1.7B"})")), (ModelKind{base, false}));
}

TEST_F(OfflineHub, GivesAModelsOwnPresetsOrElseThePublishedOnes) {
  EXPECT_THAT(hub_.presets("qwen3-tts"), testing::ElementsAreArray(kPresetVoices));
  EXPECT_THAT(hub_.presets(folder_with(R"({"model_type": "qwen3_tts", "tts_model_type": "custom_voice",
                                          "talker_config": {"spk_id": {"Ann": 1, "bob": 2}}})")),
              testing::ElementsAre("ann", "bob"));
  for (const char* name : {"qwen3-tts-0.6b-base", "en_GB-cori-high", "some/model"})
    EXPECT_TRUE(hub_.presets(name).empty());
}

TEST_F(OfflineHub, AFolderUsesItsOwnCodecOrElseTheSharedOne) {
  const std::string folder = folder_with(R"({"model_type": "qwen3_tts"})");
  EXPECT_THAT(refusal(ErrorCode::download_failed, folder), HasSubstr("lacks Qwen/Qwen3-TTS-Tokenizer-12Hz"));

  const auto shared = "cache/models--Qwen--Qwen3-TTS-Tokenizer-12Hz/snapshots/" + std::string(40, 'a');
  scratch_.write(shared + "/config.json", "{}");
  scratch_.write(shared + "/model.safetensors", "");
  EXPECT_EQ(hub_.get(folder).codec, scratch_.path() / shared);

  const auto own = scratch_.write("m/speech_tokenizer/config.json", "{}").parent_path();
  const SpeechModel model = hub_.get(folder);
  EXPECT_EQ(model.family, SpeechModel::Family::qwen3_tts);
  EXPECT_EQ(model.path, folder);
  EXPECT_EQ(model.codec, own);
}

TEST_F(OfflineHub, OfSeveralSnapshotsTheMainBranchWins) {
  const std::string repository = "cache/models--some--model/";
  for (const char digit : {'a', 'b', 'c'}) {
    const std::filesystem::path snapshot = repository + "snapshots/" + std::string(40, digit);
    for (const char* file : {"config.json", "vocab.json", "merges.txt", "model.safetensors",
                             "speech_tokenizer/config.json", "speech_tokenizer/model.safetensors"}) {
      scratch_.write(snapshot / file, R"({"model_type": "qwen3_tts"})");
    }
  }
  scratch_.write(repository + "refs/main", std::string(40, 'b'));
  const SpeechModel model = hub_.get("some/model");
  EXPECT_EQ(model.path.filename(), std::string(40, 'b'));
  EXPECT_EQ(model.codec, model.path / "speech_tokenizer");
}

TEST_F(OfflineHub, AVoiceFileIsNotResolvedPastItsLink) {
  const auto link = scratch_.path() / "voice.onnx";
  std::filesystem::create_symlink(scratch_.write("blob", ""), link);
  EXPECT_EQ(hub_.get(link).path, link);
  EXPECT_EQ(hub_.get(link).family, SpeechModel::Family::piper);
}

TEST_F(OfflineHub, SaysWhatAPathIsIfItIsNoSpeechModel) {
  const auto wrong = [&](const std::string& name) { return refusal(ErrorCode::bad_model, name); };
  EXPECT_THAT(wrong(folder_with(R"({"model_type": "llama"})")),
              HasSubstr("is a 'llama' model, not Qwen3-TTS or VibeVoice"));
  EXPECT_THAT(wrong(folder_with(R"({"model_type": "qwen3_tts_tokenizer_12hz"})")), HasSubstr("only the codec"));
  EXPECT_THAT(wrong(folder_with(R"({"model_type": "qwen3_tts", "tts_model_type": "x"})")), HasSubstr("tts_model_type"));
  EXPECT_THAT(wrong(folder_with(R"({"model_type": "qwe)")), HasSubstr("config.json is damaged"));
  EXPECT_THAT(wrong("qwen3-tts-codec"), HasSubstr("only the codec"));
  EXPECT_THAT(wrong(scratch_.path()), HasSubstr("has no config.json"));
  EXPECT_THAT(wrong(scratch_.write("m/model.safetensors", "")), HasSubstr("not a model by itself"));
  EXPECT_THAT(wrong(scratch_.write("v/a.onnx", "").parent_path()), HasSubstr("v/a.onnx"));
  EXPECT_THAT(wrong(scratch_.write("v/a.onnx.json", "")), HasSubstr("the .onnx file beside it"));
}

TEST_F(OfflineHub, ANameThatCannotBeOnTheHubIsNotLookedForThere) {
  for (const char* name :
       {"", "gpt2", "./a/b", "/a", "a/b/c", "../gone", "a--b/c", "a/b.git", "a/b c", "a/gone.onnx"}) {
    EXPECT_THAT(refusal(ErrorCode::model_not_found, name), HasSubstr("There is no ")) << name;
  }
}

TEST(PiperVoice, IsToldFromAPresetByItsForm) {
  for (const char* name :
       {"en_GB-cori-high", "en-us-amy-low", "de-eva_k-x-low", "en_US-amy", "amy-medium", "a/B.ONNX"}) {
    EXPECT_TRUE(is_piper_voice(name)) << name;
  }
  for (const std::string_view name : kPresetVoices) EXPECT_FALSE(is_piper_voice(name)) << name;
  for (const char* name : {"", "my-model", "qwen3-tts", "some/model-medium"})
    EXPECT_FALSE(is_piper_voice(name)) << name;
}

TEST(PiperVoice, ItsNameGivesItsPath) {
  EXPECT_EQ(voice_file("de_DE-eva_k-x_low"), "de/de_DE/eva_k/x_low/de_DE-eva_k-x_low.onnx");
  for (const char* name : {"de-eva_k-x-low", "en_US-amy", "en_US-amy-best", "en_US-..-low", "en_US--low", "_-a-low"}) {
    EXPECT_EQ(voice_file(name), std::nullopt) << name;
  }
}

TEST(SafePath, StaysInsideItsRepository) {
  for (const char* path : {"a", "a/b.c", "a..b"}) EXPECT_TRUE(is_safe_path(path)) << path;
  for (const char* path : {"", ".", "..", "/a", "a/", "a/../b", "a\\b", "C:a", "a\nb"})
    EXPECT_FALSE(is_safe_path(path)) << path;
}

}  // namespace
}  // namespace kinevox
