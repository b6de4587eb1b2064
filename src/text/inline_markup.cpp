#include "text/inline_markup.h"

#include <md4c.h>

#include <algorithm>
#include <new>

#include "text/html.h"
#include "text/regex.h"
#include "text/scanner.h"

namespace kinevox {
namespace {

// md4c is given one line between two words, so that it finds no blocks and trims nothing.
constexpr std::string_view kBefore = "x ", kAfter = " x";
constexpr char kLineBreak = '\v';

bool is_operand(char c) { return is_digit(c) || is_ascii_letter(c); }

// To Markdown, "2*3*4" is 234 with a slanted 3.
std::string as_one_line(std::string_view text) {
  std::string line(kBefore);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '*') {
      line += text[i] == '\n' ? kLineBreak : text[i];
      continue;
    }
    const std::size_t end = std::min(text.size(), text.find_first_not_of('*', i));
    const bool multiplies = i > 0 && end < text.size() && (is_operand(text[i - 1]) || text[i - 1] == ')') &&
                            (is_digit(text[end]) || (end == i + 1 && (is_operand(text[end]) || text[end] == '(')));
    for (; i < end; ++i) line += multiplies ? "\\*" : "*";
    --i;
  }
  return line.append(kAfter);
}

struct Words {
  std::string text;
  bool raised = false;  // Just after <sup>.

  void add(MD_TEXTTYPE type, std::string_view part) {
    if (raised && type == MD_TEXT_NORMAL && !is_any(part, {"st", "nd", "rd", "th", "er", "e"})) text += '^';
    raised = part == "<sup>";
    if (type == MD_TEXT_ENTITY) {
      text += decode_entity(part);
    } else if (type == MD_TEXT_HTML) {
      const std::string_view said = text_of_tag(part);
      if (said != " " || !text.ends_with(' ')) text += said;
    } else {
      text += part;
    }
  }

  // What follows the brackets in "items[i](x)" is no address.
  void end_link(std::string_view address) {
    if (address.empty() || address.find_first_of("/.:#") != std::string_view::npos) return;
    text.append(" (").append(address).append(")");
  }
};

std::string parse(std::string_view text) {
  const auto ignore = [](auto, void*, void*) { return 0; };
  const MD_PARSER parser{.enter_block = ignore,
                         .leave_block = ignore,
                         .enter_span = ignore,
                         .leave_span =
                             [](MD_SPANTYPE type, void* detail, void* words) {
                               if (type != MD_SPAN_A) return 0;
                               const MD_ATTRIBUTE& address = static_cast<MD_SPAN_A_DETAIL*>(detail)->href;
                               static_cast<Words*>(words)->end_link({address.text, address.size});
                               return 0;
                             },
                         .text =
                             [](MD_TEXTTYPE type, const char* part, MD_SIZE size, void* words) {
                               static_cast<Words*>(words)->add(type, {part, size});
                               return 0;
                             }};
  const std::string line = as_one_line(text);
  Words words;
  if (md_parse(line.data(), line.size(), &parser, &words) != 0) throw std::bad_alloc();
  std::ranges::replace(words.text, kLineBreak, '\n');
  words.text.pop_back();
  if (words.text.ends_with(' ') && words.text.size() > kBefore.size()) words.text.pop_back();
  return words.text.substr(kBefore.size());
}

// Marks whose other half is in another sentence, or that CommonMark does not pair, as beside Chinese punctuation.
std::string drop_stray_marks(std::string text) {
  if (text.find_first_of("*_~[#") == std::string::npos) return text;
  static const Regex stray(R"((\s\*\*\s|[\w)]\*\*\d|\b\p{L}\*{3,9})|\*{2,3}|~~)"  // Kept: 2 ** 3, d***.
                           R"(|(?<![\w*)])(?:\*|_{1,2})(?=[\p{L}"“])|^\*)"        // Opens.
                           R"(|(?<=\p{L}\p{L}|[.,:;!?"”。！？])(?:\*|_{1,2})(?![\w*(.]\w|[\w*(]))"  // Closes.
                           R"(|\[\^[\w-]{1,20}\]|\s#{2,6}$)"                        // Footnote; heading.
                           R"(|(?<![\w\]])\[([^\[\]]{2,200})\]\[[\w -]{0,40}\])");  // [Words][reference].
  return stray.replace(text, [](const Regex::Match& match) { return std::string(match[1]).append(match[2]); });
}

}  // namespace

std::string strip_inline_markup(std::string_view text) {
  const bool marked = text.find_first_of("*_`[<&\\") != std::string_view::npos;
  return drop_stray_marks(marked ? parse(text) : std::string(text));
}

}  // namespace kinevox
