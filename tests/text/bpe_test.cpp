#include "text/bpe.h"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Bpe : public testing::Test {
 protected:
  BpeTokenizer load() const {
    folder.write("vocab.json", vocabulary);
    folder.write("merges.txt", merges);
    return BpeTokenizer(folder.path());
  }

  void expect_reference_ids() const {
    const BpeTokenizer tokenizer = load();
    for (const auto& sample : nlohmann::json::parse(read_file("tests/fixtures/text/tokens.json"))) {
      EXPECT_EQ(tokenizer.encode(sample["text"].get<std::string>()), sample["ids"].get<std::vector<int>>())
          << sample["text"];
    }
  }

  std::string failure() const {
    return error_from(ErrorCode::bad_model, [&] { load(); });
  }

  ScratchFolder folder;
  std::string vocabulary = read_file("tests/fixtures/text/tokenizer/vocab.json");
  std::string merges = read_file("tests/fixtures/text/tokenizer/merges.txt");
};

TEST_F(Bpe, MatchesTransformers) { expect_reference_ids(); }

TEST_F(Bpe, NeedsNoVersionLineAndTakesCrlf) {
  ASSERT_TRUE(merges.starts_with("#version"));
  merges.erase(0, merges.find('\n') + 1);
  expect_reference_ids();
  for (std::size_t i = 0; (i = merges.find('\n', i)) != std::string::npos; i += 2) merges.insert(i, "\r");
  expect_reference_ids();
}

TEST_F(Bpe, EncodesEnormousWords) {
  const BpeTokenizer tokenizer = load();
  const std::vector<int> ids = tokenizer.encode(std::string(1 << 19, 'a'));
  EXPECT_LT(ids.size(), 1 << 17);
  EXPECT_EQ(ids, std::vector(ids.size(), ids.front()));
  EXPECT_FALSE(tokenizer.encode(std::string(1 << 19, ' ')).empty());
}

TEST_F(Bpe, NamesAMissingFile) {
  folder.write("vocab.json", vocabulary);
  EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { BpeTokenizer{folder.path()}; }),
              HasSubstr("merges.txt is missing"));
}

TEST_F(Bpe, NamesADamagedVocabulary) {
  for (const std::string& damaged :
       std::vector<std::string>{vocabulary.substr(0, 900), "", "7", "[1]", R"({"a": -1})", "{}"}) {
    vocabulary = damaged;
    EXPECT_THAT(failure(), HasSubstr("vocab.json "));
  }
}

TEST_F(Bpe, NamesDamagedMerges) {
  merges.resize(merges.find('\n', merges.size() / 2) + 1);
  EXPECT_THAT(failure(), HasSubstr("merges.txt is cut short"));
  merges = "a a\nnot tokens\n";
  EXPECT_THAT(failure(), AllOf(HasSubstr("merges.txt"), HasSubstr("line 2")));
}

}  // namespace
}  // namespace kinevox
