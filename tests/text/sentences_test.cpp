#include "text/sentences.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>

#include "support/chance.h"
#include "text/repeat.h"
#include "text/unicode.h"

namespace kinevox {
namespace {

using testing::ElementsAre;
using enum Boundary;

std::vector<std::string> texts(const std::vector<Passage>& passages) {
  std::vector<std::string> texts;
  texts.reserve(passages.size());
  for (const Passage& passage : passages) texts.push_back(passage.text);
  return texts;
}

std::vector<std::string> sentences(std::string_view text, std::size_t limit = 400) {
  return texts(split_sentences(text, limit));
}

std::string without_spaces(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  return text;
}

void expect_whole_and_within(const std::string& text, std::size_t limit) {
  const std::vector<Passage> split = split_sentences(text, limit);
  for (const std::vector<Passage>& passages : {split, join_passages(split, limit)}) {
    std::string said;
    for (const Passage& passage : passages) {
      ASSERT_FALSE(passage.text.empty());
      ASSERT_EQ(trim(passage.text), passage.text);
      ASSERT_LE(spoken_length(passage.text), limit) << passage.text;
      said += passage.text;
    }
    ASSERT_TRUE(without_spaces(said) == without_spaces(text)) << text.substr(0, 200);
  }
}

TEST(SplitSentences, BreaksAtSentenceEnds) {
  EXPECT_THAT(sentences("  One.   Two?\t\"Three!\" Four"), ElementsAre("One.", "Two?", "\"Three!\"", "Four"));
  EXPECT_THAT(sentences("你好。你好吗？很好!走吧"), ElementsAre("你好。", "你好吗？", "很好!", "走吧"));
  EXPECT_THAT(sentences("네. 알겠습니다. No. Go."), ElementsAre("네.", "알겠습니다.", "No.", "Go."));
  EXPECT_THAT(sentences(" \n\u3000\n"), ElementsAre());
}

TEST(SplitSentences, KeepsWhatOnlyLooksLikeAnEnd) {
  for (const char* text : {"Dr. Smith met Mrs. Jones.", "J. R. R. Tolkien wrote it.", "The U.S. Senate sat.",
                           "It is 3.14, e.g. pi.", "\"Stop!\" she said.", "See example.com/a?B=1 now.", "1. First item",
                           "“Dr. Lee?” he asked.", "It is No. 5.", "Come on Jan. 5, Bob.", "「はい。」と言った。"}) {
    EXPECT_THAT(sentences(text), ElementsAre(text));
  }
}

TEST(SplitSentences, JoinsWrappedLinesButNotParagraphsOrHeadings) {
  EXPECT_THAT(
      split_sentences("Chapter One\nIt was a long and dark night in\r\nLondon. It rained\n \n\nThe end", 400),
      ElementsAre(Passage{"Chapter One", paragraph}, Passage{"It was a long and dark night in London.", sentence},
                  Passage{"It rained", paragraph}, Passage{"The end", paragraph}));
  EXPECT_THAT(sentences("今天天\n气很好"), ElementsAre("今天天气很好"));
  EXPECT_THAT(sentences("안녕\n하세요"), ElementsAre("안녕 하세요"));
}

TEST(SplitSentences, CutsALongSentenceAtTheBestPlace) {
  EXPECT_THAT(split_sentences("When the rain stopped, we went out to the shops", 40),
              ElementsAre(Passage{"When the rain stopped,", clause}, Passage{"we went out to the shops", paragraph}));
  EXPECT_THAT(split_sentences("one two three four five six", 20),
              ElementsAre(Passage{"one two three four", word}, Passage{"five six", paragraph}));
  EXPECT_THAT(sentences("今天天气很好，我们去公园散步", 30), ElementsAre("今天天气很好，", "我们去公园散步"));
  for (const std::string& part : sentences(repeat("e\u0301", 50), 15)) EXPECT_EQ(part.front(), 'e');
}

TEST(SplitSentences, DropsNothingFromHugeOddTexts) {
  for (const char* unit : {"a", "word ", "Mr. ", ".", "中", "7", "a\n", "Go! ", "😀", "\u0301"}) {
    expect_whole_and_within(repeat(unit, 100'000), 300);
  }
}

std::string any_text(Chance& chance, const std::vector<std::string>& parts) {
  std::string text;
  for (int count = chance.between(0, 80); count > 0; --count) text += chance.one_of(parts);
  return text;
}

const std::vector<std::string> kParts = {"word", "Word", " ",  " ",  " ",   ".",  ". ", ",",    "!",    "?", "\n",
                                         "\n\n", "中",   "。", "Dr", "42",  "\"", "”",  "e.g.", "—",    "…", "\u0301",
                                         "🙂", "(",    ")",  "한", "мир", "؟",  "।",  "3.5",  "a.b/c"};

TEST(SplitSentences, DropsNothingFromAnyTextAndKeepsToAnyLimit) {
  for_cases(1000, [](Chance& chance) {
    const std::string text = any_text(chance, kParts);
    expect_whole_and_within(text, chance.between(8, 200));
  });
}

TEST(SplitSentences, CutsTheSameHoweverATextIsSpacedAndSaved) {
  for_cases(500, [](Chance& chance) {
    const std::string text = any_text(chance, kParts);
    std::string saved = "\r\n";
    for (const char c : text)
      saved += c == '\n' ? " \r\n" : c == ' ' ? chance.one_of(std::array{"  ", "\t"}) : std::string{c};
    const int limit = chance.between(8, 200);
    EXPECT_EQ(split_sentences(saved, limit), split_sentences(text, limit)) << text;
  });
}

TEST(SplitSentences, CutsEachParagraphByItself) {
  for_cases(500, [](Chance& chance) {
    const std::string first = any_text(chance, kParts), second = any_text(chance, kParts);
    const int limit = chance.between(8, 200);
    std::vector<Passage> apart = split_sentences(first, limit);
    std::ranges::copy(split_sentences(second, limit), std::back_inserter(apart));
    EXPECT_EQ(split_sentences(fmt::format("{}\n\n{}", first, second), limit), apart) << first << '|' << second;
    EXPECT_TRUE(apart.empty() || apart.back().end == paragraph);
  });
}

TEST(SplitSentences, FindsTheSentencesThatATextWasMadeOf) {
  const std::vector<std::string> words = {" cats", " Dr. Bell", " 3.5", " well,", " (so)", " a.b/c", " мир", " J. Lee"};
  for_cases(500, [&](Chance& chance) {
    std::vector<std::string> made(chance.between(1, 5));
    for (std::string& one : made) {
      one = "We" + any_text(chance, words);
      one += chance.one_of(std::array{" go.", " go!", " go?", " said \"go.\""});
    }
    EXPECT_EQ(sentences(fmt::to_string(fmt::join(made, " ")), 10'000), made);
  });
}

TEST(JoinPassages, FillsPiecesAndKeepsAHeadingWithItsParagraph) {
  EXPECT_THAT(join_passages(split_sentences("Title\n\nOne is here. Two is here. Three is here.\n\nFour.", 40), 40),
              ElementsAre(Passage{"Title\nOne is here. Two is here.", sentence}, Passage{"Three is here.", paragraph},
                          Passage{"Four.", paragraph}));
  EXPECT_THAT(texts(join_passages(split_sentences("你好。再见。", 40), 40)), ElementsAre("你好。再见。"));
}

TEST(SpokenLength, CountsWhatTakesLongerToSayForMore) {
  EXPECT_EQ(spoken_length("Hello, мир"), 10);
  EXPECT_GE(spoken_length("你好"), spoken_length("ni hao"));
  EXPECT_GE(spoken_length("42"), spoken_length("forty-two"));
}

TEST(LanguageName, TakesNamesCodesAndLocales) {
  for (const char* name : {"German", "de", "DE", "deu", "de_DE", "de-AT"}) EXPECT_EQ(language_name(name), "german");
  for (const char* name : {"zh", "zh-Hans", "cmn"}) EXPECT_EQ(language_name(name), "chinese");
  EXPECT_EQ(language_name("Auto"), "auto");
  EXPECT_EQ(language_name("qq-ZZ"), "qq-zz");
}

}  // namespace
}  // namespace kinevox
