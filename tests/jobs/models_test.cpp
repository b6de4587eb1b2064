#include "jobs/models.h"

#include <gmock/gmock.h>

#include "jobs/speech_choice.h"
#include "support/constants.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::HasSubstr;

class ServedModels : public testing::Test {
 protected:
  Models serving(std::optional<std::string> default_speech = {}) const {
    return {Hub({.cache = cache_.path(), .offline = "HF_HUB_OFFLINE"}),
            {.served = {{"clone", kTiny / "qwen3-tts"}, {"clips", kTiny / "ltx-2.3"}, {"vibe", kTiny / "vibevoice"}},
             .trusted = false,
             .default_speech = std::move(default_speech)}};
  }

 private:
  ScratchFolder cache_;
};

TEST_F(ServedModels, AreKnownByTheirNamesAndNeverByAPath) {
  const Models models = serving();
  EXPECT_EQ(models.speech("clone").name, "clone");
  EXPECT_EQ(models.default_video(), "clips");
  for (const std::string& name : {(kTiny / "qwen3-tts").string(), std::string("tests/fixtures"), std::string(".."),
                                  std::string("voice.onnx"), std::string("file:///model")}) {
    EXPECT_THAT(error_from(ErrorCode::model_not_found, [&] { models.describe_speech(name); }), HasSubstr("no path"));
  }
  EXPECT_THAT(
      error_from(ErrorCode::invalid_request, [&] { choose_speech(models, {.model = "vibe", .voice = "../a.pt"}); }),
      HasSubstr("no path"));
}

TEST(DefaultVideo, IsAQuantisedModelOnlyIfTheServerRunsNoOther) {
  const ScratchFolder cache;
  const Hub hub({.cache = cache.path(), .offline = "HF_HUB_OFFLINE"});
  ModelPolicy policy = {.served = {{"a", kTiny / "ltx-2.3-mlx-q8"}}, .trusted = false};
  EXPECT_EQ(Models(hub, policy).default_video(), kDefaultVideoModel);
  policy.served["b"] = kTiny / "ltx-2.3-mlx";
  EXPECT_EQ(Models(hub, policy).default_video(), "b");
  policy.only = "a";
  EXPECT_EQ(Models(hub, policy).default_video(), "a");
}

TEST(DefaultVideo, IsAGuidedModelOnlyIfTheServerHasNoOther) {
  const ScratchFolder cache;
  const Hub hub({.cache = cache.path(), .offline = "HF_HUB_OFFLINE"});
  ModelPolicy policy = {.served = {{"a", kTiny / "ltx-2.3-dev"}}, .trusted = false};
  EXPECT_EQ(Models(hub, policy).default_video(), "a");
  policy.served["b"] = kTiny / "ltx-2.5";
  EXPECT_EQ(Models(hub, policy).default_video(), "b");
}

TEST(ServedImages, AreTheDefaultAndServeNothingElse) {
  const ScratchFolder cache;
  const Models models(Hub({.cache = cache.path(), .offline = "HF_HUB_OFFLINE"}),
                      {.served = {{"stills", kTiny / "z-image-turbo"}}, .trusted = false});
  EXPECT_EQ(models.default_image(), "stills");
  EXPECT_EQ(models.image("stills"), (ImageModel{"stills", std::filesystem::absolute(kTiny / "z-image-turbo")}));
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { models.video("stills", {}); }), HasSubstr("not a video"));
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { models.describe_speech("stills"); }),
              HasSubstr("not a speech"));
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { models.image("ltx-2.3"); }), HasSubstr("not an image"));
  EXPECT_THAT(error_from(ErrorCode::model_not_found, [&] { models.image("z-image-turbo"); }),
              HasSubstr("pull z-image-turbo"));
}

TEST(ServedControl, NamesThePartToPull) {
  const ScratchFolder cache;
  const Models models(Hub({.cache = cache.path(), .offline = "HF_HUB_OFFLINE"}),
                      {.served = {{"bare", kTiny / "ltx-2.3-mlx"}}, .trusted = false});
  const auto missing = [&](const VideoNeeds& needs) {
    return error_from(ErrorCode::model_not_found, [&] { models.video("bare", needs); });
  };
  EXPECT_THAT(missing({.control_lora = true, .depth_model = true}), HasSubstr("pull ltx-2.3-union-control"));
  EXPECT_THAT(missing({.depth_model = true}), HasSubstr("pull dpt-hybrid-midas"));
}

TEST_F(ServedModels, WhatIsNotOnDiskMustBePulled) {
  const Models models = serving();
  EXPECT_THAT(error_from(ErrorCode::model_not_found, [&] { models.describe_speech("qwen3-tts"); }), HasSubstr("pull"));
  EXPECT_THAT(error_from(ErrorCode::model_not_found, [&] { models.describe_speech("org/model"); }), HasSubstr("pull"));
  EXPECT_THAT(error_from(ErrorCode::model_not_found, [&] { models.video("ltx-2.3", {}); }), HasSubstr("pull"));
  EXPECT_EQ(models.describe_speech(std::string(kStarterVoice)).state, ListedModel::State::absent);
}

TEST_F(ServedModels, OneOfTheWrongKindIsRefused) {
  const Models models = serving();
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { models.describe_speech("clips"); }),
              HasSubstr("not a speech"));
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { models.video("clone", {}); }), HasSubstr("not a video"));
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { models.describe_speech("tts-7b"); }),
              HasSubstr("long-form"));
}

TEST_F(ServedModels, TheDefaultGivesWayToWhatARequestNeeds) {
  const Models models = serving("clone");
  const auto chosen = [&](const SpeechRequest& request) { return choose_speech(models, request).model.name; };
  EXPECT_EQ(chosen({.text = "Hi."}), "clone");
  EXPECT_EQ(chosen({.text = "Hi.", .steps = 5}), "vibe");
  EXPECT_EQ(chosen({.text = "Hi.", .voice = "en-Emma_woman"}), "vibe");
  EXPECT_EQ(chosen({.text = "Hi.", .voice = "en_GB-cori-high"}), "en_GB-cori-high");
}

}  // namespace
}  // namespace kinevox
