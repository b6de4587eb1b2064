#include "hub/settings.h"

#include <gmock/gmock.h>

#include <climits>
#include <map>

#include "support/scratch.h"

namespace kinevox {
namespace {

HubSettings settings_of(std::map<std::string, std::string> variables) {
  variables.emplace("HOME", "/nobody");
  return HubSettings::from_environment(
      [&](const char* name) { return variables.contains(name) ? std::optional(variables.at(name)) : std::nullopt; });
}

TEST(HubSettings, EachVariableOfTheCacheOverridesTheOneBefore) {
  std::map<std::string, std::string> variables;
  EXPECT_EQ(settings_of(variables).cache, "/nobody/.cache/huggingface/hub");
  variables["XDG_CACHE_HOME"] = "/xdg";
  EXPECT_EQ(settings_of(variables).cache, "/xdg/huggingface/hub");
  variables["HF_HOME"] = "/hf";
  EXPECT_EQ(settings_of(variables).cache, "/hf/hub");
  variables["HUGGINGFACE_HUB_CACHE"] = "/old";
  EXPECT_EQ(settings_of(variables).cache, "/old");
  variables["HF_HUB_CACHE"] = "/new";
  EXPECT_EQ(settings_of(variables).cache, "/new");
}

TEST(HubSettings, PathsAreExpandedAsInPython) {
  EXPECT_EQ(settings_of({{"HF_HOME", "~/hf"}}).cache, "/nobody/hf/hub");
  EXPECT_EQ(settings_of({{"HF_HUB_CACHE", "$DISK/${WHO}s/$UNSET/${WHO/$"}, {"DISK", "/d"}, {"WHO", "$WHO"}}).cache,
            "/d/$WHOs/$UNSET/${WHO/$");
  EXPECT_EQ(settings_of({{"HF_HUB_CACHE", "here"}}).cache, std::filesystem::current_path() / "here");
}

TEST(HubSettings, TheTokenComesFromVariablesAndThenFromItsFile) {
  const ScratchFolder home;
  std::map<std::string, std::string> variables = {{"HF_HOME", home.path()}};
  EXPECT_EQ(settings_of(variables).token().value, "");
  home.write("token", "\xEF\xBB\xBF stored\r\n");
  EXPECT_EQ(settings_of(variables).token().value, "stored");
  variables["HF_TOKEN_PATH"] = home.write("other", "elsewhere\n");
  EXPECT_EQ(settings_of(variables).token().value, "elsewhere");
  variables["HUGGING_FACE_HUB_TOKEN"] = "old";
  EXPECT_EQ(settings_of(variables).token().value, "old");
  variables["HF_TOKEN"] = "new";
  EXPECT_EQ(settings_of(variables).token().value, "new");
  EXPECT_EQ(settings_of(variables).token().source, "HF_TOKEN");
  variables["HF_HUB_DISABLE_IMPLICIT_TOKEN"] = "On";
  EXPECT_EQ(settings_of(variables).token().value, "");
}

TEST(HubSettings, TheFirstOfflineVariableThatIsSetDecides) {
  EXPECT_EQ(settings_of({{"TRANSFORMERS_OFFLINE", "TRUE"}}).offline, "TRANSFORMERS_OFFLINE");
  EXPECT_EQ(settings_of({{"TRANSFORMERS_OFFLINE", "1"}, {"HF_HUB_OFFLINE", "0"}}).offline, "");
}

TEST(HubSettings, TimeoutsFitLibcurlOrAreRefused) {
  EXPECT_LT(settings_of({{"HF_HUB_ETAG_TIMEOUT", "1500000000"}}).metadata_timeout, INT_MAX / 1000);
  EXPECT_EQ(settings_of({{"HF_HUB_DOWNLOAD_TIMEOUT", "0.5"}}).download_timeout, 1);
  for (const char* text : {"soon", "0", "nan", "5s"}) {
    EXPECT_THAT(error_from(ErrorCode::invalid_request,
                           [&] {
                             settings_of({{"HF_HUB_ETAG_TIMEOUT", text}});
                           }),
                testing::HasSubstr("HF_HUB_ETAG_TIMEOUT"));
  }
}

TEST(HubSettings, TheEndpointLosesItsFinalSlash) {
  EXPECT_EQ(settings_of({{"HF_ENDPOINT", "https://mirror.test/hf/"}}).endpoint, "https://mirror.test/hf");
}

}  // namespace
}  // namespace kinevox
