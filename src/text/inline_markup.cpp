#include "text/inline_markup.h"

#include <md4c.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <new>
#include <optional>

#include "text/html.h"
#include "text/paragraphs.h"
#include "text/scanner.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

// md4c is given one line between two words, so that it finds no blocks and trims nothing.
constexpr std::string_view kBefore = "x ", kAfter = " x";
constexpr char kLineBreak = '\v';

bool is_operand(char c) { return is_digit(c) || is_ascii_letter(c); }

// To Markdown, "2*3*4" is 234 with a slanted 3, and two words like "f**k" make bold what lies between them.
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
    const bool censors = i > 0 && is_ascii_letter(text[i - 1]) && (i == 1 || text[i - 2] == ' ') && end < text.size() &&
                         is_ascii_letter(text[end]);
    for (; i < end; ++i) line += multiplies || censors ? "\\*" : "*";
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

bool is_word_part(char32_t c) { return u_isalnum(c) != 0 && !is_unspaced(c); }

// Emphasis whose other half is in another sentence, or that CommonMark does not pair, as beside Chinese punctuation.
bool is_stray(std::string_view before, std::string_view marks, std::string_view after) {
  const char32_t last = before.empty() ? 0 : take_last_utf8(before);
  const char32_t next = after.empty() ? 0 : take_utf8(after);
  const bool one_letter = u_isalpha(last) != 0 && (before.empty() || before.back() == ' ');  // "A*" and "d***".
  if (marks.size() > 3 || (last == ' ' && next == ' ') || (is_word_part(last) && is_word_part(next))) return false;
  if (marks.front() == '~') return marks.size() == 2;
  if (marks.front() == '*' && marks.size() > 1)
    return marks.size() == 3 ? !one_letter : last != ')' || u_isdigit(next) == 0;
  const bool opens = !is_word_part(last) && last != ')' && (u_isalpha(next) != 0 || next == '"' || next == U'“');
  const bool closes = (last == 0 || u_isalpha(last) != 0 || u_ispunct(last) != 0) && !one_letter &&
                      (next == 0 || is_space(next) || u_hasBinaryProperty(next, UCHAR_TERMINAL_PUNCTUATION) != 0);
  return marks.size() < 3 && (opens || closes);
}

// Takes off a footnote's mark, or a link to a definition elsewhere, and gives the words of it.
std::optional<std::string_view> take_reference(std::string_view& text, std::string_view before) {
  const auto bracketed = [](std::string_view rest) {
    const std::size_t end = rest.starts_with('[') ? rest.find_first_of("[]", 1) : rest.npos;
    return end != rest.npos && rest[end] == ']' ? rest.substr(0, end + 1) : "";
  };
  const std::string_view first = bracketed(text);
  if (first.starts_with("[^") && first.size() <= 6 && starts_with_digit(first.substr(2))) {
    text.remove_prefix(first.size());
    return "";
  }
  const std::string_view label = bracketed(text.substr(first.size()));
  // Not "m[i][j]", the citations "[12][13]" or "[two words][two more]".
  if (first.size() < 4 || starts_with_digit(first.substr(1)) || label.empty() || label.find(' ') != label.npos ||
      (!before.empty() && (is_operand(before.back()) || before.back() == ']'))) {
    return std::nullopt;
  }
  text.remove_prefix(first.size() + label.size());
  return first.substr(1, first.size() - 2);
}

// What md4c leaves because it sees only a part of the document.
std::string drop_stray_marks(std::string_view text) {
  std::string kept;
  for (std::size_t start = 0; (start = text.find_first_of("*_~#[")) != text.npos;) {
    kept += text.substr(0, start);
    text.remove_prefix(start);
    if (const std::optional<std::string_view> words = take_reference(text, kept)) {
      kept += *words;
      continue;
    }
    const std::string_view marks = text.substr(0, text.find_first_not_of(text.front()));
    text.remove_prefix(marks.size());
    const bool ends_heading = marks.starts_with("##") && text.empty() && kept.ends_with(' ');
    const bool emphasis = marks.front() != '[' && marks.front() != '#';
    if (!ends_heading && !(emphasis && is_stray(kept, marks, text))) kept += marks;
  }
  return kept.append(text);
}

}  // namespace

std::string strip_inline_markup(std::string_view text) {
  const bool marked = text.find_first_of("*_`[<&\\") != std::string_view::npos;
  return marked ? drop_stray_marks(parse(text)) : drop_stray_marks(text);
}

}  // namespace kinevox
