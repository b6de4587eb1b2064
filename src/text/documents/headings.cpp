#include "text/documents/headings.h"

#include <algorithm>
#include <array>
#include <utility>

#include "text/regex.h"

namespace kinevox {
namespace {

constexpr std::size_t kLongestHeading = 120;  // In bytes.

const std::string kDivision =
    "(?i:chapter|part|book|act|kapitel|teil|chapitre|partie|cap[ií]tulo|capitolo|parte|hoofdstuk|rozdział|глава)";
const std::string kRoman = "(?=[CLXVI])C{0,3}(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})";

int value_of_roman(std::string_view numeral) {
  constexpr std::string_view kLetters = "IVXLC";
  constexpr std::array kValues = {1, 5, 10, 50, 100};
  int value = 0, previous = 0;
  for (const char letter : numeral) {
    const int next = kValues.at(kLetters.find(letter));
    value += next > previous ? next - 2 * previous : next;
    previous = next;
  }
  return value;
}

}  // namespace

bool names_chapter(std::string_view line) {
  static const Regex pattern(
      "^(?:(?:" + kDivision + " +(?:\\d+|" + kRoman +
      "|(?i:(?:(?:twen|thir|for|fif|six|seven|eigh|nine)(?:ty|teen)|one|two|three|four|fourteen|five|six|seven|eight|"
      "nine|ten|eleven|twelve)(?:-\\p{L}+)?))|(?i:prologue|epilogue|preface|foreword|afterword))"
      "(?: *[.:—–-].*| +\\p{Lu}.*)?|第[\\d〇零一二三四五六七八九十百千]+[章回](?:[\\s　：:].*)?)$");
  bool found = false;
  if (line.size() <= kLongestHeading) pattern.for_each(line, [&](const Regex::Match&) { found = true; });
  return found;
}

void find_chapters(Document& document) {
  std::array<int, 7> counts{};
  for (const Block& block : document.blocks) counts.at(block.level) += block.kind == Block::Kind::heading ? 1 : 0;
  const auto first_level_with = [&](int least) {
    return std::find_if(counts.begin() + 1, counts.end(), [&](int count) { return count >= least; }) - counts.begin();
  };
  const auto highest = first_level_with(1), deepest = first_level_with(2);

  std::vector<Block> blocks;
  for (Block& block : document.blocks) {
    if (block.kind == Block::Kind::heading) {
      const bool numbered = names_chapter(block.text);
      if (blocks.empty() && block.level == highest && highest < deepest && !numbered && document.title.empty()) {
        document.title = block.text;
      }
      if (block.level <= deepest || numbered) blocks.push_back({.kind = Block::Kind::chapter, .text = block.text});
    }
    blocks.push_back(std::move(block));
  }
  document.blocks = std::move(blocks);
}

std::string with_arabic_number(std::string_view heading) {
  // The "I" of "I Am Born" is no number.
  static const Regex pattern("^(?:(" + kDivision + " +)(" + kRoman + ")\\b|(" + kRoman + ")(?=[.:]?$))");
  return pattern.replace(heading, [](const Regex::Match& match) {
    const std::string_view numeral = match[1].empty() ? match[3] : match[2];
    return numeral.empty() ? std::string(match[0]) : std::string(match[1]) + std::to_string(value_of_roman(numeral));
  });
}

}  // namespace kinevox
