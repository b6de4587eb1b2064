// VibeVoice's names and folders. tests/cli has its downloads.
#include "hub/vibevoice.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "hub/cache.h"
#include "hub/cache_stamp.h"
#include "hub/hub.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class VibeVoiceFiles : public testing::Test {
 protected:
  // Returns the snapshot.
  std::filesystem::path cache(const Part& part) const {
    const auto snapshot = RepositoryCache(hub_.settings().cache, part.repository).snapshot(part.revision);
    LocalFiles none(snapshot);
    for (const std::string& file : part.files(none)) scratch_.write(snapshot / file, "");
    return snapshot;
  }

  std::string refusal(ErrorCode code, const std::string& name) const {
    return error_from(code, [&] { hub_.get(name); });
  }

  ScratchFolder scratch_;
  Hub hub_{{.cache = scratch_.path() / "cache", .offline = "HF_HUB_OFFLINE"}};
  std::string folder_ = scratch_.write("m/config.json", R"({"model_type": "vibevoice_streaming"})").parent_path();
};

TEST_F(VibeVoiceFiles, AreKnownByEachAliasButNotByOpenAisNames) {
  for (const char* name : {"realtime-0.5b", " VibeVoice-Realtime-0.5B\n", "microsoft/vibevoice-realtime-0.5b"}) {
    EXPECT_EQ(hub_.kind(name), ModelKind{ModelKind::Variant::vibevoice}) << name;
    EXPECT_THAT(hub_.presets(name), testing::ElementsAreArray(kVibeVoicePresets));
  }
  for (const char* name : {"tts-1", "tts-1-hd"}) refusal(ErrorCode::model_not_found, name);
  for (const std::string_view name : kVibeVoicePresets) EXPECT_FALSE(is_piper_voice(name)) << name;
}

TEST_F(VibeVoiceFiles, OfLongFormModelsAreRefused) {
  for (const char* name : {"tts-1.5b", " TTS-7B ", "vibevoice-1.5b", "vibevoice-7b", "microsoft/VibeVoice-1.5B"}) {
    EXPECT_THAT(refusal(ErrorCode::invalid_request, name), AllOf(HasSubstr("long-form"), HasSubstr("realtime-0.5b")));
  }
  scratch_.write("m/config.json", R"({"model_type": "vibevoice"})");
  EXPECT_THAT(refusal(ErrorCode::bad_model, folder_), HasSubstr("long-form"));
}

TEST_F(VibeVoiceFiles, ThatAFolderLacksComeFromTheCache) {
  EXPECT_THAT(refusal(ErrorCode::bad_model, folder_), AllOf(HasSubstr("kinevox pull"), HasSubstr("vocab.json")));
  const auto tokenizer = cache(tokenizer_part());
  EXPECT_THAT(refusal(ErrorCode::bad_model, folder_), HasSubstr("voices/NAME.pt"));
  cache(presets_part());
  const SpeechModel model = hub_.get(folder_);
  EXPECT_EQ(model.family, SpeechModel::Family::vibevoice);
  EXPECT_EQ(model.tokenizer, tokenizer);
  EXPECT_EQ(preset_names(model.presets), hub_.presets(folder_));
}

TEST_F(VibeVoiceFiles, AreListedAsTheyAreNowThoughTheListIsRemembered) {
  namespace fs = std::filesystem;
  const fs::path root = hub_.settings().cache;
  const auto listed = [&] {
    const std::vector<ListedModel> models = hub_.list();
    return *std::ranges::find(models, kVibeVoiceModel, &ListedModel::name);
  };
  const auto settle = [&] {
    const auto earlier = fs::file_time_type::clock::now() - std::chrono::hours(1);
    for (const auto& entry : fs::recursive_directory_iterator(root)) fs::last_write_time(entry, earlier);
    fs::last_write_time(root, earlier);
    listed();
    EXPECT_TRUE(CacheStamp(root).is_current());
  };
  EXPECT_EQ(listed().state, ListedModel::State::absent);
  const fs::path presets = presets_in({cache(presets_part())});
  const fs::path partial = scratch_.write(root / "models--microsoft--VibeVoice-Realtime-0.5B/blobs/e.incomplete", "1");
  EXPECT_EQ(listed().disk_bytes, 1);
  EXPECT_FALSE(CacheStamp(root).is_current());
  settle();
  scratch_.write(partial, "12");
  EXPECT_EQ(listed().disk_bytes, 2);
  settle();
  scratch_.write(presets / "another.pt", "345");
  EXPECT_EQ(listed().disk_bytes, 5);
}

TEST_F(VibeVoiceFiles, InTheFolderComeFirst) {
  cache(tokenizer_part());
  cache(presets_part());
  for (const char* file :
       {"vocab.json", "merges.txt", "voices/b.pt", "voices/a.pt", "voices/en-Mike_man.pt", "voices/notes"}) {
    scratch_.write(std::string("m/") + file, "");
  }
  EXPECT_EQ(hub_.get(folder_).tokenizer, folder_);
  EXPECT_EQ(hub_.get(folder_).presets, folder_ + "/voices");
  EXPECT_THAT(hub_.presets(folder_), ElementsAre("en-Mike_man", "a", "b"));
}

}  // namespace
}  // namespace kinevox
