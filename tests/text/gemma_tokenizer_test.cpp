#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/gguf_file.h"
#include "models/gemma/test_model.h"
#include "text/gemma_tokenizer.h"

namespace kinevox::gemma {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

std::string tokenizer_text(const std::string& version) {
  const TestGemma gemma("ltx-" + version);
  return gemma.is_packed ? packed_tokenizer(gemma.weights()) : read_file(gemma.folder / "tokenizer.json");
}

// The ids are those of upstream's wrapper round the tokenizers library.
void expect_reference_ids(const GemmaTokenizer& tokenizer, const std::string& version) {
  const Json cases = Json::parse(read_file("tests/fixtures/ltx/tokens.json"));
  ASSERT_FALSE(cases.empty());
  for (const Json& one : cases) {
    EXPECT_EQ(tokenizer.encode(one["text"].get<std::string>()), one[version].get<std::vector<int>>()) << one["text"];
  }
}

TEST(GemmaTokenizer, MatchesTheReference) {
  for (const std::string version : {"2.3", "2.5"})
    expect_reference_ids({tokenizer_text(version), "tokenizer.json"}, version);
}

TEST(GemmaTokenizer, MatchesTheReferenceFromAGgufFile) {
  const GgufFile file(test_model("ltx-2.3-gguf") / "text_encoders/gemma-3-12b-it-Q8_0.gguf");
  expect_reference_ids(GemmaTokenizer(file), "2.3");
  EXPECT_THAT(error_from(ErrorCode::bad_model, [] { GemmaTokenizer(GgufFile("tests/fixtures/ltx/types.gguf")); }),
              HasSubstr("lacks Gemma's SentencePiece vocabulary"));
}

// Saving it here also sorts the keys, which puts the merges before the vocabulary.
TEST(GemmaTokenizer, ReadsAFileThatOtherVersionsHaveSaved) {
  Json json = Json::parse(tokenizer_text("2.3"));
  for (Json& merge : json["model"]["merges"]) merge = merge[0].get<std::string>() + " " + merge[1].get<std::string>();
  json["pre_tokenizer"] = nullptr;
  json["model"].erase("ignore_merges");
  json["model"]["vocab"]["\t"] = json["model"]["vocab"]["<0x09>"];
  json["model"]["vocab"].erase("<0x09>");
  expect_reference_ids({json.dump(/*indent=*/2, ' ', /*ensure_ascii=*/true), "tokenizer.json"}, "2.3");
}

TEST(GemmaTokenizer, CountsAllOfAPromptThatIsTooLong) {
  std::string prompt;
  for (int i = 0; i < 100'000; ++i) prompt += " fox";
  const GemmaTokenizer tokenizer(tokenizer_text("2.5"), "tokenizer.json");
  EXPECT_EQ(tokenizer.encode(prompt).size(), tokenizer.encode("fox").size() + 99'999);
}

TEST(GemmaTokenizer, KeepsBytesThatAreNotUtf8) {
  const Json vocabulary = Json::parse(tokenizer_text("2.5"))["model"]["vocab"];
  const std::vector<int> expected = {vocabulary["<bos>"], vocabulary["<0xFF>"], vocabulary["<0xE7>"]};
  EXPECT_EQ(GemmaTokenizer(tokenizer_text("2.5"), "tokenizer.json").encode("\xFF\xE7"), expected);
}

TEST(GemmaTokenizer, RefusesADamagedFileOrAnotherKind) {
  const std::string text = tokenizer_text("2.3");
  const auto refusal = [](const std::string& json) {
    return error_from(ErrorCode::bad_model, [&] { const GemmaTokenizer tokenizer(json, "tokenizer.json"); });
  };
  const auto with = [&](const std::string& pointer, const Json& value) {
    Json json = Json::parse(text);
    json[Json::json_pointer(pointer)] = value;
    return refusal(json.dump());
  };
  for (const std::string& damaged : {text.substr(0, text.size() / 2), std::string(), std::string("[1]"),
                                     std::string("7"), "{\"a\":" + std::string(100'000, '[')}) {
    EXPECT_THAT(refusal(damaged), HasSubstr("tokenizer.json is damaged"));
  }
  EXPECT_THAT(with("/model/vocab/a", -1), HasSubstr("damaged"));
  EXPECT_THAT(with("/model/merges/0", {"a"}), HasSubstr("damaged"));
  EXPECT_THAT(with("/model/merges/0", {"z", "q"}), HasSubstr("do not go with its vocabulary"));
  EXPECT_THAT(with("/model/merges", Json::array()), HasSubstr("no merges"));
  EXPECT_THAT(with("/model/type", "WordLevel"), HasSubstr("model.type"));
  EXPECT_THAT(with("/model/ignore_merges", true), HasSubstr("model.ignore_merges"));
  EXPECT_THAT(with("/normalizer", {{"type", "NFC"}}), HasSubstr("normalizer.type"));
  EXPECT_THAT(with("/pre_tokenizer/pattern", {{"Regex", "\\s"}}), HasSubstr("pre_tokenizer.pattern"));
  EXPECT_THAT(with("/added_tokens/1/lstrip", true), HasSubstr("added token"));
  EXPECT_THAT(with("/added_tokens/2/content", "<s>"), HasSubstr("<bos>"));
}

}  // namespace
}  // namespace kinevox::gemma
