#include <gmock/gmock.h>

#include "book_lines.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Book read(const std::string& text, BookFormat format = BookFormat::text) {
  return read_in_english({.text = text, .format = format});
}

TEST(Book, HasTheAuthorsWordsBesideTheSpokenOnes) {
  const Book book = read("Dr. Lee paid **$4.99**\nfor [it](https://example.com). Then _she_ left.\n\n- eggs\n- 2 < 3");
  EXPECT_THAT(each(book, &BookLine::text),
              ElementsAre("Dr. Lee paid $4.99 for it.", "Then she left.", "eggs", "2 < 3"));
  EXPECT_THAT(each(book, &BookLine::spoken), ElementsAre("Dr. Lee paid four dollars and ninety-nine cents for it.",
                                                         "Then she left.", "eggs.", "Two is less than three."));
  EXPECT_THAT(each(book, &BookLine::pause), ElementsAre(0.4, 0.8, 0.8, 0.4));
  EXPECT_THAT(book.chapters, IsEmpty());
}

TEST(Book, ChangesOnlyTheLinesOfTheSentenceThatIsEdited) {
  const auto lines_with = [](const std::string& middle) { return read("Yes. No. " + middle + " So. It ends.").lines; };
  std::string endless = "It goes on";
  for (int i = 0; i < 60; ++i) endless += ", and on";
  const std::vector<BookLine> before = lines_with("It is short."), after = lines_with(endless + ".");
  ASSERT_EQ(before.size(), 5);
  ASSERT_GT(after.size(), 5);
  EXPECT_TRUE(std::equal(before.begin(), before.begin() + 2, after.begin()));
  EXPECT_TRUE(std::equal(before.end() - 2, before.end(), after.end() - 2));
  EXPECT_EQ(after[2].pause, 0.2);
}

TEST(Book, TakesMarkdownsChaptersFromTheLevelThatRecurs) {
  const Book book = read("# The *Log*\n\n## One ##\nA.\n\n### Aside\n\nB.\n\n* * *\n\n```\n# code\n```\n\nTwo\n---\nC.",
                         BookFormat::markdown);
  EXPECT_EQ(book.title, "The Log");
  EXPECT_THAT(contents_of(book), ElementsAre("0 The Log", "1 One", "6 Two"));
  EXPECT_THAT(each(book, &BookLine::pause), ElementsAre(2.2, 1.1, 1.6, 1.1, 1.6, 2.2, 1.1, 0.4));
}

TEST(Book, TakesItsNamesFromFrontMatter) {
  const Book book =
      read("---\ntitle: \"A: B\"\ntags:\n  - x\nauthor: Zoë\n---\nFirst.\n\n# One\nA.", BookFormat::markdown);
  EXPECT_EQ(book.title + "/" + book.author, "A: B/Zoë");
  EXPECT_THAT(each(book, &BookLine::text), ElementsAre("First.", "One", "A."));
  EXPECT_THAT(contents_of(book), ElementsAre("0 A: B", "1 One"));
  EXPECT_EQ(read("---\nA rule came first.\n\n---\nB.", BookFormat::markdown).lines.size(), 2);
}

TEST(Book, FindsChaptersInPlainTextButNotInItsProseOrContents) {
  const Book book = read(
      "Chapter 1. Go\nChapter 2. Stop\n\nCHAPTER IV.\n\nHe read all of\nChapter 3. It was dull.\n\n"
      "Part one of it failed.\n\nChapter Twenty-one: Home\nAt last.");
  ASSERT_EQ(book.chapters.size(), 3);
  EXPECT_EQ(book.chapters[1].title, "CHAPTER IV.");
  EXPECT_EQ(book.lines[book.chapters[1].first_line].spoken, "CHAPTER four.");
  EXPECT_EQ(book.chapters[2].title, "Chapter Twenty-one: Home");
}

TEST(Book, ReadsAScript) {
  const Book book = read(
      "[voice Anna: ryan]\n[voice Mr. Bell = /a:b/c.onnx]\nIt was late.\nANNA: At 9:05? [pause 1.5s] [pause 250ms]\n"
      "Take the following: two\nthings. Go.\n**Mr. Bell:** Well [pause] no.\nCarl: Hello.\n# Two\nMorning. [pause 3]");
  EXPECT_THAT(book.cast, ElementsAre(Role{"Anna", "ryan"}, Role{"Mr. Bell", "/a:b/c.onnx"}));
  EXPECT_THAT(each(book, &BookLine::text), ElementsAre("It was late.", "At 9:05?", "Take the following: two things.",
                                                       "Go.", "Well", "no.", "Hello.", "Two", "Morning."));
  EXPECT_THAT(each(book, &BookLine::speaker),
              ElementsAre("", "Anna", "Anna", "Anna", "Mr. Bell", "Mr. Bell", "Carl", "", ""));
  EXPECT_THAT(each(book, &BookLine::pause), ElementsAre(0.8, 1.75, 0.4, 0.5, 1, 0.5, 2.2, 1.1, 3));
  EXPECT_THAT(read("[pause] Hi.").warnings, ElementsAre(HasSubstr("before the first words")));
}

TEST(Book, SpellsForEachSpeakersModel) {
  const Book book = read_in_english(
      {.text = "A: 5 cats. [pause 2]\nB: 5 cats.",
       .format = BookFormat::script,
       .readers = {{.request = {.speed = 2}}, {.speaker = "B", .model = {.family = SpeechModel::Family::qwen3_tts}}}});
  EXPECT_THAT(each(book, &BookLine::spoken), ElementsAre("Five cats.", "5 cats."));
  EXPECT_THAT(each(book, &BookLine::pause), ElementsAre(2, 0.2));
}

TEST(Book, LeavesProseItsColonsAndCanLeaveItsMarkup) {
  EXPECT_THAT(each(read("Note: stop. [pause for laughter]"), &BookLine::text),
              ElementsAre("Note: stop. [pause for laughter]"));
  const Book raw = read_in_english({.text = "It is **5**.", .readers = {{.request = {.normalize = false}}}});
  EXPECT_THAT(each(raw, &BookLine::spoken), ElementsAre("It is **5**."));
}

TEST(Book, RefusesMarksThatItCannotHonour) {
  const auto refusal_of = [](const std::string& text) {
    return error_from(ErrorCode::invalid_request, [&] { read(text, BookFormat::script); });
  };
  EXPECT_THAT(refusal_of("A: Hi.\n[pause a bit]"), HasSubstr("Line 2 has [pause a bit]"));
  EXPECT_THAT(refusal_of("Hi. [pause 1e9]"), HasSubstr("600 seconds"));
  EXPECT_THAT(refusal_of("[voice A: x]\n[voice a: y]"), HasSubstr("Line 2 gives A a second voice"));
  EXPECT_THAT(refusal_of("[voice A: x]\nA: ...\n"), HasSubstr("nothing"));
}

}  // namespace
}  // namespace kinevox
