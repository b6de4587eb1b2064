#include "text/faults.h"

#include <gmock/gmock.h>

#include "text/word_times.h"
#include "text/words.h"

namespace kinevox {
namespace {

using enum SpeechFault::Kind;
using testing::DoubleEq;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kText = "The old ferry crossed the river twice a day, whatever the weather.";

std::vector<SpeechFault> faults(std::string_view text, std::string_view heard, const std::string& language = "en") {
  return compare_speech(text, heard, language).faults;
}

TEST(CompareSpeech, AnotherSpellingOfTheSameSpeechIsNoFault) {
  EXPECT_EQ(compare_speech(kText, "the old fairy crossed the river twice a day whatever the weather", "en").mismatch,
            0);
  EXPECT_THAT(faults("Their knight rode right through.", "There night road write threw."), IsEmpty());
  EXPECT_THAT(faults("Mister Thorvaldsen met Siobhán.", "Mr. Torvaldson met Shivon."), IsEmpty());
  EXPECT_THAT(faults("It cost fourteen dollars and fifty cents.", "It cost $14.50."), IsEmpty());
  EXPECT_THAT(faults("He owes me fifteen hundred pounds.", "He owes me 1500 pounds."), IsEmpty());
  EXPECT_THAT(faults("In one thousand nine hundred twelve it sank.", "In 1912 it sank."), IsEmpty());
  EXPECT_THAT(faults("A well-known book keeper.", "A wellknown bookkeeper"), IsEmpty());
  EXPECT_THAT(faults("Er hat einundzwanzig Äpfel.", "Er hat 21 Aepfel", "de"), IsEmpty());
}

TEST(CompareSpeech, NamesWhatWasDroppedRepeatedInventedOrGarbled) {
  EXPECT_THAT(faults(kText, "The old ferry crossed the river, whatever the weather."),
              ElementsAre(FieldsAre(dropped, "twice a day,", "")));
  EXPECT_THAT(faults(kText, "The old ferry crossed the river crossed the river twice a day, whatever the weather."),
              ElementsAre(FieldsAre(repeated, "", HasSubstr("crossed"))));
  EXPECT_THAT(faults(kText, std::string(kText) + " Thanks for listening."),
              ElementsAre(FieldsAre(invented, "", "Thanks for listening.")));
  EXPECT_THAT(faults(kText, "The old ferry crossed the river pumpkins jumping smugly blinking, whatever the weather."),
              testing::Not(IsEmpty()));
  EXPECT_THAT(faults(kText, "..."), ElementsAre(FieldsAre(dropped, kText, "")));
  EXPECT_THAT(faults(kText, "crossed the river twice a day"),
              ElementsAre(FieldsAre(dropped, "The old ferry", ""), FieldsAre(dropped, "whatever the weather.", "")));
}

TEST(CompareSpeech, TwoShortWordsAreAFaultAndOneIsNot) {
  const char* text = "Mother put on a coat for the journey.";
  EXPECT_THAT(faults(text, "Mother put on a coat journey."), ElementsAre(FieldsAre(dropped, "for the", "")));
  EXPECT_THAT(faults(text, "Mother put on a coat for journey."), IsEmpty());
  EXPECT_THAT(faults("We met by the gates.", "We met gates."), testing::SizeIs(1));
}

TEST(CompareSpeech, ANumberThatIsMissingIsAFault) {
  EXPECT_THAT(faults("It sank in nineteen twelve near the coast.", "It sank in near the coast."),
              ElementsAre(FieldsAre(dropped, HasSubstr("nineteen"), "")));
}

TEST(CompareSpeech, AWorseTakeHasMoreMismatch) {
  EXPECT_LT(compare_speech(kText, "The old ferry crossed the river twice a day.", "en").mismatch,
            compare_speech(kText, "The old ferry.", "en").mismatch);
}

TEST(CompareSpeech, ChineseIsComparedByItsSound) {
  const char* text = "今天天气很好，我们一起去公园散步。";
  EXPECT_THAT(faults(text, "今天天氣很好 我們一起去公元散步", "zh"), IsEmpty());
  EXPECT_THAT(faults(text, "今天天气很好，我们一起。", "zh"), ElementsAre(FieldsAre(dropped, HasSubstr("公园"), "")));
}

TEST(SplitWords, KeepsPunctuationWithItsWord) {
  EXPECT_THAT(split_words(" \"Well,\u00A0it's\n so-so.\" "), ElementsAre("\"Well,", "it's", "so-so.\""));
  EXPECT_THAT(split_words("我们去「公园」散步。"), ElementsAre("我们", "去", "「公园」", "散步。"));
}

auto timed(const char* text, double start, double end, std::size_t offset) {
  return FieldsAre(text, DoubleEq(start), DoubleEq(end), offset);
}

TEST(TimeWords, TheAuthorsWordsGetTheTimesOfWhatWasHeard) {
  const std::vector<TimedWord> heard = {{"Doctor", 0.5, 1}, {"Night", 1, 2}, {"has", 2, 2.5},
                                        {"twenty", 3, 4},   {"five", 4, 5},  {"cats", 7, 8}};
  EXPECT_THAT(time_words("Doctor Knight has 25 plump cats.", heard, "en", 9),
              ElementsAre(timed("Doctor", 0.5, 1, 0), timed("Knight", 1, 2, 7), timed("has", 2, 2.5, 14),
                          timed("25", 3, 5, 18), timed("plump", 5, 7, 21), timed("cats.", 7, 8, 27)));
}

TEST(TimeWords, WithNothingHeardTheyShareThePiece) {
  EXPECT_THAT(time_words("a big", {}, "en", 2), ElementsAre(timed("a", 0, 0.5, 0), timed("big", 0.5, 2, 2)));
}

}  // namespace
}  // namespace kinevox
