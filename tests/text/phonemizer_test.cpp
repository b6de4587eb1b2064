#include "text/phonemizer.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "support/scratch.h"
#include "text/english.h"
#include "text/espeak.h"
#include "text/repeat.h"

namespace kinevox {
namespace {

using Json = nlohmann::json;
using Ids = std::vector<std::vector<int>>;
using testing::ElementsAre;
using testing::HasSubstr;

Json fixture(const std::string& name) { return Json::parse(read_file("tests/fixtures/text/" + name)); }

Phonemizer voice_with(std::string_view changes = "{}") {
  Json voice = fixture("voice.json");
  voice.merge_patch(Json::parse(changes));
  const ScratchFolder folder;
  return Phonemizer(folder.write("voice.onnx.json", voice.dump()));
}

Ids ids_of(std::string_view text, const Phonemizer& voice = voice_with()) {
  Ids ids;
  voice.read(text, [&](const Utterance& utterance) { ids.push_back(utterance.ids); });
  return ids;
}

// How often the one phoneme `symbol` is said.
std::size_t count_of(const std::string& symbol, const Ids& utterances) {
  const int id = fixture("voice.json")["phoneme_id_map"][symbol][0];
  std::size_t count = 0;
  for (const std::vector<int>& ids : utterances) count += std::ranges::count(ids, id);
  return count;
}

TEST(Phonemizer, MatchesThePiperPackage) {
  for (const Json& sample : fixture("phonemes.json")) {
    EXPECT_EQ(ids_of(sample["text"].get<std::string>(), voice_with(sample["changes"].dump())), sample["ids"].get<Ids>())
        << sample["text"];
  }
}

TEST(Phonemizer, ReadsTitlesAsWordsInEnglishOnly) {
  EXPECT_EQ(ids_of("Dr.\nSmith paid."), ids_of("Doctor Smith paid."));
  const Phonemizer german = voice_with(R"({"espeak": {"voice": "de"}})");
  EXPECT_NE(ids_of("Dr. Smith", german), ids_of("Doctor Smith", german));
}

TEST(Phonemizer, KeepsWhatThePackageLosesAtBreaks) {
  EXPECT_EQ(ids_of("Is it?\n\nYes."), ids_of("Is it? Yes."));
  EXPECT_THAT(espeak_sentences("en", "Wait... no."), ElementsAre("wˈeɪt nˈəʊ."));
}

TEST(Phonemizer, TakesABlockWholeAndControlCharactersAsSpaces) {
  EXPECT_EQ(ids_of("[[ a. Ba ]]").size(), 1);
  EXPECT_EQ(ids_of(std::string("One\0two \x01 three", 15)), ids_of("One two three"));
  EXPECT_EQ(count_of("b", ids_of("\uFFFC [[ b ]] [[ unclosed")), 1);
}

TEST(Phonemizer, SaysAllOfATextWithoutStopsInBoundedUtterances) {
  for (const std::string& text : {repeat("bob ", 500), repeat("bob", 500), "[[" + repeat("bɒb ", 500) + "]]"}) {
    const Ids utterances = ids_of(text);
    EXPECT_GE(count_of("b", utterances), 500);
    for (const std::vector<int>& ids : utterances) EXPECT_LE(ids.size(), 2 * Phonemizer::kMaxPhonemes + 3);
  }
  EXPECT_EQ(count_of("b", ids_of(repeat("bob ", 500))), 1000);
  EXPECT_EQ(count_of("b", ids_of(repeat("banana", 200))), 200);
  EXPECT_EQ(count_of("b", ids_of(repeat("b.", 300))), 300);
}

TEST(Phonemizer, ReadsAWikiLinkAsWords) { EXPECT_EQ(ids_of("See [[Main Page]]."), ids_of("See Main Page.")); }

TEST(Phonemizer, GivesNothingForPunctuationAlone) { EXPECT_THAT(ids_of("... — [[ , ]]"), ElementsAre()); }

TEST(Phonemizer, ReportsThePhonemesThatAVoiceLacks) {
  const Phonemizer voice = voice_with(R"({"phoneme_id_map": {"h": null}})");
  EXPECT_THAT(voice.read("Hello, hello.", [](const Utterance&) {}), ElementsAre("h"));
  EXPECT_EQ(ids_of("[[ aha ]]", voice), ids_of("[[ aa ]]", voice));
}

TEST(Phonemizer, LowersTheLettersOfAVoiceWithoutCapitals) {
  const Phonemizer voice = voice_with(R"({"phoneme_type": "text"})");
  EXPECT_EQ(ids_of("Hello", voice), ids_of("hello", voice));
}

TEST(Phonemizer, ReadsChineseAsChinese) { EXPECT_THAT(espeak_sentences("cmn", "好"), ElementsAre(HasSubstr("χ"))); }

TEST(Phonemizer, RefusesVoicesThatNeedMoreThanEspeak) {
  for (const char* type : {"pinyin", "hebrew", "japanese", "thai"}) {
    const std::string changes = Json{{"phoneme_type", type}}.dump();
    EXPECT_THAT(error_from(ErrorCode::invalid_request, [&] { voice_with(changes); }), HasSubstr(type));
  }
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [] { voice_with(R"({"espeak": {"voice": "ar"}})"); }),
              HasSubstr("Arabic"));
  EXPECT_THAT(error_from(ErrorCode::unavailable, [] { ids_of("Hi.", voice_with(R"({"espeak": {"voice": "qq"}})")); }),
              HasSubstr("'qq'"));
}

TEST(Phonemizer, NamesWhatADamagedConfigLacks) {
  const auto failure = [](const char* changes) {
    return error_from(ErrorCode::bad_model, [&] { voice_with(changes); });
  };
  EXPECT_THAT(failure(R"({"espeak": null})"), HasSubstr("voice.onnx.json lacks espeak.voice"));
  EXPECT_THAT(failure(R"({"phoneme_id_map": {"^": null}})"), HasSubstr("lacks phoneme_id_map.^"));
  EXPECT_THAT(failure(R"({"vowel_clusters": [1]})"), HasSubstr("vowel_clusters"));
}

TEST(Titles, AreWrittenOut) {
  for (const auto& [text, expanded] :
       {std::pair{"Mr. and Mrs. Lee saw Prof. Ng.", "Mr. and Missus Lee saw Professor Ng."},
        {"near St. Paul, on Main St. Then", "near Saint Paul, on Main St. Then"}}) {
    EXPECT_EQ(expand_titles(text), expanded);
  }
}

}  // namespace
}  // namespace kinevox
