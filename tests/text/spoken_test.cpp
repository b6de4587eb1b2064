#include "text/spoken.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace kinevox {
namespace {

using Examples = std::initializer_list<std::pair<const char*, const char*>>;

void expect_said(const SpokenStyle& style, Examples examples) {
  for (const auto& [written, said] : examples) EXPECT_EQ(to_spoken(written, style), said) << written;
}

void expect_unchanged(const SpokenStyle& style, std::initializer_list<const char*> texts) {
  for (const char* text : texts) EXPECT_EQ(to_spoken(text, style), text);
}

const SpokenStyle kDigits{.spell_numbers = false};
const SpokenStyle kEnglish;

TEST(ToSpoken, LeavesProseThatOnlyLooksLikeMarkup) {
  expect_unchanged(kDigits, {"",
                             " \n",
                             "A naïve café.\n\nIt costs “two” euros.  Really?\n",
                             "2 * 3 is 6, and so is 1*2*3.",
                             "2 ** 3 and 2**3 and a*b*c",
                             "Use snake_case_names and A* search.",
                             "    It was an indented paragraph,\n    wrapped once",
                             "1984. It was a cold day",
                             "He was born in\n84. It was cold",
                             "If a < b and c > d, then x<y.",
                             "So a <b and c> d holds",
                             "A vector<int> for <your name>",
                             "AT&T, R&D; Q&A &c. &nosuch;",
                             "#hashtag and C# too",
                             "He said [sic] that m[i][j] is it",
                             "Say [[ həlˈəʊ ]] now",
                             "|x| is never negative",
                             ">5 is many",
                             "-5 is cold",
                             "C:\\Users\\me",
                             "{0} %s <|im_end|>",
                             "[Ann]: Hello there",
                             "Oh d*** it",
                             "So f**k it and f***ing go",
                             "A 5* hotel",
                             "Delete *.txt",
                             "As shown [12][13]",
                             "Match [^abc] here",
                             "Sign here: ____ please",
                             "© Acme™, ♠ A",
                             "می\u200Cخواهم",
                             "meet @ noon, @ann"});
}

TEST(ToSpoken, ReadsMarkdownBlocks) {
  expect_said(
      kDigits,
      {{"# Title\nText here.", "Title.\n\nText here."},
       {"Intro.\r\n\r\n## Why? ##\r\n\r\nSo.", "Intro.\n\nWhy?\n\nSo."},
       {"Title\n=====\nText\n\n* * *\n\nMore", "Title.\n\nText\n\nMore"},
       {"Buy:\n- eggs\n  * brown\n    ones\n- [x] milk\n\nDone", "Buy:\n\neggs.\n\nbrown\n    ones.\n\nmilk.\n\nDone"},
       {"Do:\n1. **Mix**\n2. Bake!\n7) Eat", "Do:\n\n1. Mix.\n\n2. Bake!\n\n7) Eat."},
       {"> To be,\n> > or not", "To be,\nor not"},
       {"| Plan | Free |\n|:--|--:|\n| Basic | ✅ |\n| Pro | ❌ |\nEnd", "Plan, Free.\n\nBasic, yes.\n\nPro, no.\n\nEnd"},
       {"A | B\n--|--\nc | d", "A | B.\n\nc, d."},
       {"Run:\n```sh\n# all\nmake_it(a, b);\n}\n```\nOK", "Run:\n\n# all.\n\nmake it a, b.\n\nOK"},
       {"- Do\n  ~~~\n  - x\n  ~~~\n- Go", "Do.\n\n- x.\n\nGo."},
       {"So[^1] it is.\n\n[^1]: A note", "So it is.\n\nA note."},
       {"See [the docs][1].\n\n[1]: https://a.org/x \"T\"", "See the docs."},
       {"# 标题\n- 第一", "标题。\n\n第一。"}});
}

TEST(ToSpoken, ReadsInlineMarkup) {
  expect_said(kDigits, {{"**Bold**, *slanted*, __so__, ~~gone~~ and `a_b`.", "Bold, slanted, so, gone and a_b."},
                        {"**One. Two.** *Three. Four* _Five. Six._", "One. Two. Three. Four Five. Six."},
                        {"**注意：**这是**重点。**好", "注意：这是重点。好"},
                        {"See [Part one. The end](https://a.org/b_(c) \"A. B\")!", "See Part one. The end!"},
                        {"![A cat](cat.png) sat", "A cat sat"},
                        {"Call items[i](x) now", "Call itemsi (x) now"},
                        {"a<br>b <b>c</b> <a href=\"x. Y\">d</a><!-- No. More -->", "a b c d"},
                        {"<img src=\"a.png\" alt=\"A dog\"> 10<sup>3</sup> 1<sup>st</sup>", "A dog 10^3 1st"},
                        {"Caf&eacute; &amp; t&#233;&#x21; 1 &lt; 2 \\#3", "Café & té! 1 < 2 #3"}});
}

TEST(ToSpoken, ReadsAddresses) {
  expect_said(kDigits, {{"See https://www.example.com/a/9f3?q=1&r=2.", "See example dot com."},
                        {"(at <https://example.org/docs/>)", "(at example dot org slash docs)"},
                        {"(http://a.org/wiki/B_(c)), www.b.org!", "(a dot org), b dot org!"},
                        {"Mail ann.lee@example.co.uk.", "Mail ann dot lee at example dot co dot uk."}});
  expect_said({.language = "German"}, {{"Siehe https://example.de", "Siehe example Punkt de"}});
  expect_said({.language = "auto"}, {{"请看https://example.com/a1?b=2然后", "请看example.com然后"}});
}

TEST(ToSpoken, DropsEmojiUnlessTheyAreWords) {
  expect_said(kDigits, {{"🎉 Great 👍🏽 job👨‍👩‍👧now 🇩🇪! 🤷‍♂️", "Great job now!"},
                        {"## 🚀 Launch ⚠️\nGo", "Launch.\n\nGo"},
                        {"I ❤️ you ❤️", "I love you"},
                        {"Step 1️⃣ is 2 ➕ 2", "Step 1 is 2 + 2"},
                        {"你好😀世界", "你好世界"},
                        {"👍\n", "Thumbs up sign."}});
}

TEST(ToSpoken, SpellsEnglishNumbers) {
  expect_said(
      kEnglish,
      {{"It ended. 21 left, 1,234 stayed.", "It ended. Twenty-one left, one thousand two hundred thirty-four stayed."},
       {"is -3.05 or .5", "is minus three point zero five or point five"},
       {"the 1st, 22nd and #3, see No. 5", "the first, twenty-second and number three, see number five"},
       {"by 5% to 10-12.5 %", "by five percent to ten to twelve point five percent"},
       {"pages 3-5, a 5-year-old, COVID-19", "pages three to five, a five-year-old, COVID-nineteen"},
       {"add 1/2 cup, 1 3/4 tsp, 2½ more", "add one half cup, one and three quarters teaspoons, two and a half more"},
       {"so 2 * 3 = 6, ~3x", "so two times three equals six, about three times"},
       {"at 640x480", "at six hundred forty by four hundred eighty"},
       {"agent 007", "agent zero zero seven"},
       {"on (555) 123-4567.", "on five five five, one two three, four five six seven."},
       {"on +44 20 7946 0958", "on plus four four, two zero, seven nine four six, zero nine five eight"},
       {"call 911", "call nine one one"},
       {"use v2.10, 1.2.3 or Python 3.12",
        "use version two point ten, one point two point three or Python three point twelve"},
       {"at 10.0.0.1", "at ten dot zero dot zero dot one"}});
}

TEST(ToSpoken, SpellsEnglishMoneyAndUnits) {
  expect_said(kEnglish,
              {{"pay $1, $4.99, £0.01 or 20 €",
                "pay one dollar, four dollars and ninety-nine cents, one penny or twenty euros"},
               {"of $1.5M or $2 billion dollars", "of one point five million dollars or two billion dollars"},
               {"of $5-$10 million, $5 to 10 million", "of five to ten million dollars, five to ten million dollars"},
               {"give $5 to 10 people", "give five dollars to ten people"},
               {"a $5 bill, -$3, $9/month", "a five dollar bill, minus three dollars, nine dollars per month"},
               {"ran 1 km, 5km, 2000 m at 12 km/h",
                "ran one kilometer, five kilometers, two thousand meters at twelve kilometers per hour"},
               {"at -4°C for 10-15 min", "at minus four degrees Celsius for ten to fifteen minutes"},
               {"has 16 GB at 5 MB/s", "has sixteen gigabytes at five megabytes per second"},
               {"put 5 in a box, 3 V-shaped", "put five in a box, three V-shaped"}});
}

TEST(ToSpoken, SpellsEnglishDatesAndTimes) {
  expect_said(
      kEnglish,
      {{"1984. It was cold", "Nineteen eighty-four. It was cold"},
       {"in 1066, 2005 and 1939-45", "in ten sixty-six, two thousand five and nineteen thirty-nine to forty-five"},
       {"has 2024 pages", "has two thousand twenty-four pages"},
       {"the 1990s, the '80s", "the nineteen nineties, the eighties"},
       {"on Jan. 5, 2024.", "on January fifth, twenty twenty-four."},
       {"on 3 May 1999", "on the third of May nineteen ninety-nine"},
       {"on 2024-03-15, 3/15/2024", "on March fifteenth, twenty twenty-four, March fifteenth, twenty twenty-four"},
       {"By May 5% had left", "By May five percent had left"},
       {"in 2020 1/2 left", "in twenty twenty one half left"},
       {"In May 5 people left", "In May five people left"},
       {"at 9:05, 10:00, 17:30, 5pm", "at nine oh five, ten o'clock, seventeen thirty, five PM"},
       {"from 9-11:30 a.m. on", "from nine to eleven thirty a.m. on"}});
}

TEST(ToSpoken, LeavesNumbersThatCouldBeReadTwoWays) {
  expect_unchanged(
      kEnglish, {"on 3/4/2024", "an MP3 in 3D at 4K", "after 30s or 5m", "at 16:9", "won 3-2", "ISBN 978-3-16-148410-0",
                 "is 1.000.000 or 1,23", "on 9/11", "is 10 000", "is 1e-5 or 10^-3", "at 1:50 scale", "is 10^3 or x²",
                 "for ¥500 or R$5", "is 5'10\"", "at 0x1F", "is 555-1234"});
  expect_unchanged({.language = "auto"}, {"It costs $5 in 2024.", "我有3个"});
  expect_unchanged({.language = "ru"}, {"У меня 2 книги."});
}

TEST(ToSpoken, SpellsWhatIsSafeInOtherLanguages) {
  expect_said({.language = "de-AT"},
              {{"Es sind 1.200 Leute, 3,5 % seit 1984.",
                "Es sind eintausendzweihundert Leute, drei Komma fünf Prozent seit neunzehnhundertvierundachtzig."},
               {"am 3. Mai um 9:30 kam 1 Frau", "am 3. Mai um 9:30 kam 1 Frau"}});
  expect_said({.language = "fr"}, {{"Il a 80 ans, 21 vaches, 3 000 poules et 5 €.",
                                    "Il a quatre-vingts ans, 21 vaches, 3 000 poules et cinq euros."}});
  expect_said({.language = "es"}, {{"Hay 15 niños, 200 casas y $5 en 1984.",
                                    "Hay quince niños, 200 casas y $5 en mil novecientos ochenta y cuatro."}});
  expect_said({.language = "it"}, {{"Ho 30 anni, il 2° posto", "Ho trenta anni, il 2° posto"}});
  expect_said({.language = "pt"}, {{"São 2 casas e 10%", "São 2 casas e dez por cento"}});
  expect_said({.language = "nl"}, {{"Het kost € 25", "Het kost vijfentwintig euro"}});
  expect_said({.language = "ja"}, {{"2024年に1,500円、3.5%", "二千二十四年に千五百円、三点五パーセント"}});
  expect_said({.language = "ko"}, {{"2024년 6월 3일 2시", "이천이십사년 6월 삼일 2시"}});
  expect_said({.language = "ko"}, {{"약 0.5%", "약 영 점 오 퍼센트"}});
  expect_unchanged({.language = "nl"}, {"Bel 1234567"});
  expect_said({.language = "auto"}, {{"りんごが3個", "りんごが三個"}});
  expect_unchanged({.language = "pl"}, {"Nie ma 5 kotów."});
}

// Any of these would outlast the suite if the time were quadratic.
TEST(ToSpoken, KeepsEveryWordOfHugeOddTexts) {
  for (const std::string unit :
       {"q", "q ", "[q", "[q](", "*q _", "`q``", "<q ", "> - q", "q|", "\n\nq", "q1.", "q@", "q😀"}) {
    std::string text;
    for (int i = 0; i < 50'000; ++i) text += unit;
    const std::string spoken = to_spoken(text, kEnglish);
    EXPECT_EQ(std::ranges::count(spoken, 'q'), 50'000) << unit;
  }
}

}  // namespace
}  // namespace kinevox
