#include "text/faults.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "text/alignment.h"
#include "text/english.h"
#include "text/sounds.h"
#include "text/spoken.h"
#include "text/words.h"

namespace kinevox {
namespace {

using Kind = SpeechFault::Kind;
constexpr int kNone = Pairing::kNone;

// In letters of Sounds, of which a syllable has two or three. Tune them on eval/check_tuning.txt alone.
constexpr double kMostDropped = 3;
constexpr double kMostAdded = 3;
constexpr double kMostGarbled = 9;
constexpr double kLooseWeight = 0.25;  // Of a letter beside a number, which can be said in several ways.

// Whisper writes "Dr." whether the text has that or "Doctor".
std::string as_said(std::string_view text, const std::string& language) {
  const std::string spoken = to_spoken(text, {.language = language});
  return language == "en" ? expand_titles(spoken) : spoken;
}

// One of the two texts, in the words that a reader would say.
class Side {
 public:
  Side(std::string_view text, const std::string& language)
      : spoken_(as_said(text, language)), words_(split_words(spoken_)) {
    const std::vector<std::string_view> written = split_words(text);
    const std::set<std::string_view> as_written(written.begin(), written.end());
    for (int index = 0; const std::string_view word : words_) {
      sounds_.add(sounds_of(word, language), index++);
      loose_.push_back(!as_written.contains(word) || word.find_first_of("0123456789") != std::string_view::npos);
    }
  }
  Side(const Side&) = delete;
  Side& operator=(const Side&) = delete;

  std::u32string_view letters() const { return sounds_.letters; }

  // Whether the letter's word was written in digits or symbols, or short.
  bool is_loose(int letter) const {
    return letter >= 0 && letter < std::ssize(sounds_.words) && loose_[sounds_.words[letter]];
  }

  // The words that lie mostly in these letters, or else those that they touch.
  std::string quote(int first, int end) const {
    if (first == end) return "";
    int from = sounds_.words[first];
    int to = sounds_.words[end - 1];
    const auto is_mostly_outside = [&](int word) {
      const auto inside = std::count(sounds_.words.begin() + first, sounds_.words.begin() + end, word);
      return 2 * inside < std::ranges::count(sounds_.words, word);
    };
    if (from < to && is_mostly_outside(from)) ++from;
    if (from < to && is_mostly_outside(to)) --to;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its end is given.
    return {words_[from].data(), words_[to].data() + words_[to].size()};
  }

 private:
  std::string spoken_;
  std::vector<std::string_view> words_;
  Sounds sounds_;
  std::vector<bool> loose_;
};

// A step of the alignment, with how many letters of each side came before it.
struct Step {
  enum class Is { same_consonant, same_vowel, changed, dropped, added };

  Is is;
  double weight;
  int written, heard;
};

std::vector<Step> steps_between(const Side& text, const Side& heard) {
  using enum Step::Is;
  // Of a transcript that runs on and on, the start is proof enough.
  const std::u32string_view said = heard.letters().substr(0, 2 * text.letters().size() + 100);
  std::vector<Step> steps;
  int i = 0;
  int j = 0;
  for (const Pairing& pair : align_letters(text.letters(), said)) {
    Step::Is is = pair.heard == kNone ? dropped : added;
    if (pair.written != kNone && pair.heard != kNone) {
      is = text.letters()[i] != said[j] ? changed : said[j] == kVowel ? same_vowel : same_consonant;
    }
    // What is missing within a number may be another reading of it. What is missing beside one is not.
    const bool loose = is == dropped ? heard.is_loose(j - 1) && heard.is_loose(j) : heard.is_loose(j);
    steps.push_back({is, loose && is >= changed ? kLooseWeight : 1, i, j});
    i += pair.written == kNone ? 0 : 1;
    j += pair.heard == kNone ? 0 : 1;
  }
  steps.push_back({same_vowel, 0, i, j});
  return steps;
}

// What each kind of step says for a kind of fault, in the order of Step::Is, and how much of that makes one.
struct Test {
  Kind kind;
  std::array<double, 5> evidence;
  double limit;
};

constexpr std::array<Test, 3> kTests = {{{Kind::dropped, {-1, -0.5, 0, 1, -1}, kMostDropped},
                                         {Kind::invented, {-1, -0.5, 0, -1, 1}, kMostAdded},
                                         {Kind::garbled, {-1, 0, 1, 0.75, 0.75}, kMostGarbled}}};

struct Stretch {
  std::size_t first = 0;
  std::size_t end = 0;
  double evidence = 0;
};

// Kadane's algorithm.
Stretch worst_stretch(std::span<const Step> steps, const Test& test) {
  Stretch worst;
  Stretch open;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (open.evidence <= 0) open = {.first = i};
    open.end = i + 1;
    open.evidence += test.evidence.at(static_cast<std::size_t>(steps[i].is)) * steps[i].weight;
    if (open.evidence > worst.evidence) worst = open;
  }
  return worst;
}

// Whether most of what was added stands right beside it too.
bool is_repeat(std::u32string_view heard, std::size_t first, std::size_t end) {
  const std::u32string_view start = heard.substr(first, std::min<std::size_t>(end - first, 6));
  const std::size_t from = first - std::min(first, end - first + 2);
  return heard.substr(from, first - from).find(start) != std::u32string_view::npos ||
         heard.substr(end, end - first + 2).find(start) != std::u32string_view::npos;
}

// `steps` is followed by one more.
void find_faults(std::span<const Step> steps, const Side& text, const Side& heard, std::vector<SpeechFault>& faults) {
  for (const Test& test : kTests) {
    const Stretch worst = worst_stretch(steps, test);
    if (worst.evidence <= test.limit) continue;
    const Step& from = steps[worst.first];
    const Step& to = *(steps.data() + worst.end);
    SpeechFault fault{.kind = test.kind};
    if (test.kind != Kind::invented) fault.expected = text.quote(from.written, to.written);
    if (test.kind != Kind::dropped) fault.heard = heard.quote(from.heard, to.heard);
    if (test.kind == Kind::invented && is_repeat(heard.letters(), from.heard, to.heard)) fault.kind = Kind::repeated;
    find_faults(steps.first(worst.first), text, heard, faults);
    faults.push_back(std::move(fault));
    find_faults(steps.subspan(worst.end), text, heard, faults);
    return;
  }
}

}  // namespace

Comparison compare_speech(std::string_view text, std::string_view heard, const std::string& language) {
  const Side written(text, language);
  const Side said(heard, language);
  if (said.letters().empty() && !written.letters().empty()) {
    return {.faults = {{.kind = Kind::dropped, .expected = std::string(text)}}, .mismatch = 1};
  }
  const std::vector<Step> steps = steps_between(written, said);
  Comparison result;
  find_faults(std::span(steps).first(steps.size() - 1), written, said, result.faults);
  for (const Step& step : steps) result.mismatch += step.is >= Step::Is::changed ? step.weight : 0;
  result.mismatch /= static_cast<double>(std::max<std::size_t>(written.letters().size(), 1));
  return result;
}

}  // namespace kinevox
