#include "request/captions.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "request/script_marks.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> texts_of(const std::vector<Cue>& cues) {
  std::vector<std::string> texts;
  texts.reserve(cues.size());
  for (const Cue& cue : cues) texts.push_back(cue.text);
  return texts;
}

TEST(Captions, HaveEachFormatsLayout) {
  const std::vector<Cue> cues = {{"One.", 0, 1.2345}, {" \n", 2, 3}, {"Two\n\nrows", 35999.9996, 36001, "Ann"}};
  EXPECT_EQ(write_captions(cues, CaptionFormat::srt),
            "1\n00:00:00,000 --> 00:00:01,235\nOne.\n\n2\n10:00:00,000 --> 10:00:01,000\nTwo\nrows\n\n");
  EXPECT_EQ(write_captions(cues, CaptionFormat::vtt),
            "WEBVTT\n\n00:00:00.000 --> 00:00:01.235\nOne.\n\n10:00:00.000 --> 10:00:01.000\n<v Ann>Two\nrows\n\n");
}

TEST(Captions, KeepTextFromBeingMarkup) {
  const std::vector<Cue> cues = {{"<i>a</i> & b --> {\\an8} c < d", 0, 1, "<A>"}};
  EXPECT_THAT(write_captions(cues, CaptionFormat::vtt),
              HasSubstr("\n<v &lt;A&gt;>&lt;i&gt;a&lt;/i&gt; &amp; b --&gt; {\\an8} c &lt; d\n"));
  EXPECT_THAT(write_captions(cues, CaptionFormat::srt),
              HasSubstr("\n<\u2060i>a<\u2060/i> & b -\u2060-> {\u2060\\an8} c < d\n"));
}

TEST(Captions, LastAndNeverOverlap) {
  const std::vector<Cue> cues = {{"a", 1, 1}, {"b", 1, 2}};
  EXPECT_EQ(write_captions(cues, CaptionFormat::vtt),
            "WEBVTT\n\n00:00:01.000 --> 00:00:01.001\na\n\n00:00:01.001 --> 00:00:02.000\nb\n\n");
}

TEST(Captions, AreNamedInAnyCase) {
  EXPECT_EQ(caption_format_of("a.b/Book.VTT"), CaptionFormat::vtt);
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [] { caption_format_of("a.txt"); }), HasSubstr(".srt or .vtt"));
  EXPECT_THAT(error_from(ErrorCode::invalid_request, [] { parse_caption_unit("line"); }), HasSubstr("or word"));
}

TEST(Cues, TakeTheTimesOfTheWords) {
  const TimedLine time{1, 4, {{"It", 1.1, 1.3}, {"cost", 1.3, 1.8}, {"$4.99.", 2.5, 3.9}}};
  EXPECT_THAT(cues_of("It cost — $4.99.", time, CaptionUnit::word),
              ElementsAre(Cue{"It", 1.1, 1.3}, Cue{"cost —", 1.3, 1.8 + 0.4}, Cue{"$4.99.", 2.5, 4}));
  EXPECT_THAT(cues_of("It cost $4.99.", time, CaptionUnit::sentence), ElementsAre(Cue{"It cost $4.99.", 1, 4}));
}

TEST(Cues, ShareTheTimeIfTheWordsAreAnotherTexts) {
  const std::vector<Cue> cues = cues_of("Dr. Longfellow", {10, 12.8, {{"Doctor", 10, 12}}}, CaptionUnit::word);
  ASSERT_THAT(texts_of(cues), ElementsAre("Dr.", "Longfellow"));
  EXPECT_THAT(cues[0].end, DoubleNear(10.8, 1e-9));
  EXPECT_EQ(cues[1].end, 12.8);
  EXPECT_THAT(texts_of(cues_of("你好，世界。", {0, 1}, CaptionUnit::word)), ElementsAre("你", "好，", "世", "界。"));
}

TEST(Cues, OfALongSentenceFitTwoRowsAndBreakAtClauses) {
  const std::string sentence =
      "When the rain had stopped and the road was dry again, they walked down to the harbour to see whether any of "
      "the boats that had gone out in the morning had come back before the storm reached the coast.";
  const std::vector<Cue> cues = cues_of(sentence, {2, 14}, CaptionUnit::sentence);
  EXPECT_EQ(cues.at(0).text, "When the rain had stopped\nand the road was dry again,");
  std::string whole;
  double end = 2;
  for (const Cue& cue : cues) {
    const std::size_t first_row = std::min(cue.text.size(), cue.text.find('\n'));
    EXPECT_LE(std::max(first_row + 1, cue.text.size() - first_row), 43);
    EXPECT_EQ(cue.start, std::exchange(end, cue.end));
    whole += cue.text + " ";
  }
  std::ranges::replace(whole, '\n', ' ');
  EXPECT_EQ(whole, sentence + " ");
  EXPECT_EQ(end, 14);
}

TEST(ScriptMarks, AreToldFromProse) {
  for (const char* text : {"Wait [pause] now", "a [Pause: 300 ms]", "Hi\n [voice Ann: ryan] \nAnn: Hi"}) {
    EXPECT_TRUE(looks_like_script(text)) << text;
  }
  for (const char* text : {"[pauses]", "[pause for laughter]", "[pause](a.html)", "a [voice Ann: ryan]", "[pause"}) {
    EXPECT_FALSE(looks_like_script(text)) << text;
  }
}

}  // namespace
}  // namespace kinevox
