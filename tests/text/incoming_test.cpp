#include "text/incoming.h"

#include <gmock/gmock.h>

#include "base/random.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

using testing::ElementsAre;

// Gives `text` in parts of as many characters as `sizes` says in turn.
std::vector<std::string> pieces(std::string_view text, const std::optional<SpokenStyle>& style = SpokenStyle(),
                                const std::vector<float>& sizes = {0}) {
  IncomingText incoming(style);
  std::vector<std::string> pieces;
  const auto take = [&] {
    while (const std::optional<std::string> piece = incoming.take()) pieces.push_back(*piece);
  };
  for (std::size_t turn = 0; !text.empty(); ++turn) {
    std::string part(take_character(text));
    for (int more = 12 * sizes[turn % sizes.size()]; more > 0 && !text.empty(); --more) part += take_character(text);
    incoming.add(part);
    take();
  }
  incoming.end();
  take();
  return pieces;
}

TEST(IncomingText, GivesTheFirstClauseAndThenSentences) {
  EXPECT_THAT(
      pieces("Well, if you ask me nicely, I will say. Dr. Lee paid $3.50, and then, later, left! \"Why?\" he asked"),
      ElementsAre("Well, if you ask me nicely,", " I will say.",
                  " Dr. Lee paid three dollars and fifty cents, and then, later, left!", " \"Why?\" he asked"));
  EXPECT_THAT(pieces("今天的天气非常好，我们去公园，好吗？「はい。」と言った。「うん。」彼も"),
              ElementsAre("今天的天气非常好，", "我们去公园，好吗？", "「はい。」と言った。", "「うん。」", "彼も"));
  EXPECT_THAT(pieces("# Plan\n- Pens etc. and ink etc. Then [a. B](http://c.org)\n- Go"),
              ElementsAre("Plan.", "\n\nPens etc. and ink etc.", " Then a. B.", "\n\nGo."));
}

TEST(IncomingText, WaitsOnlyWhileLaterTextCouldMatter) {
  IncomingText incoming{SpokenStyle()};
  incoming.add("It is 3.");
  EXPECT_EQ(incoming.take(), std::nullopt);
  incoming.add("5 km. ");
  EXPECT_EQ(incoming.take(), "It is three point five kilometers.");
  incoming.add("**Ask Dr. ");
  EXPECT_EQ(incoming.take(), std::nullopt);
  incoming.add("Lee.**\n```py");
  EXPECT_EQ(incoming.take(), " Ask Dr. Lee.");
  incoming.end();
  EXPECT_EQ(incoming.take(), std::nullopt);
}

TEST(IncomingText, OnlyCutsWithoutAStyle) {
  EXPECT_THAT(pieces("# **It** is $5. See 😀", std::nullopt), ElementsAre("# **It** is $5.", " See 😀"));
}

TEST(IncomingText, DoesNotHoldTextThatNeverEndsASentence) {
  IncomingText incoming{SpokenStyle()};
  for (int i = 0; i < 300; ++i) incoming.add("and on ");
  EXPECT_THAT(incoming.take(), testing::Optional(testing::StartsWith("and on and on")));
}

TEST(IncomingText, SaysWhatTheWholeWouldHoweverItIsCut) {
  const std::vector<std::string> parts = {"word",   "Word",    " ",     " ",      " ",    ". ",      ".",
                                          ", ",     "! ",      "\n",    "\n\n",   "\r\n", "Dr. ",    "etc. ",
                                          "1",      "25",      "$",     "%",      " km",  ":30",     "-",
                                          "\n- ",   "\n1. ",   "\n# ",  "\n> ",   "*",    "**",      "_",
                                          "`",      "\n```\n", "[",     "](",     ")",    "|",       "\n|-|\n",
                                          "<b>",    "<",       "&amp;", "\\",     "\"",   "中",      "。",
                                          "「",     "」",      "😀",     "\u200D", "May ", "a@b.org", "https://a.org/b",
                                          "\u2029", "\xFF"};
  for (int seed = 0; seed < 1000; ++seed) {
    std::string text;
    for (const float u : Random(seed).uniform(60)) text += parts[static_cast<std::size_t>(u * parts.size())];
    const SpokenStyle style{.language = seed % 3 == 0 ? "de" : seed % 3 == 1 ? "auto" : "en"};
    std::string said;
    for (const std::string& piece : pieces(text, style, Random(seed + 1000).uniform(50))) said += piece;
    const std::string whole = to_spoken(text, style);
    ASSERT_TRUE(whole.starts_with(said)) << text;
    ASSERT_FALSE(has_words(whole.substr(said.size()))) << text;
  }
}

}  // namespace
}  // namespace kinevox
