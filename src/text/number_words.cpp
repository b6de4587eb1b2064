#include "text/number_words.h"

#include <unicode/rbnf.h>
#include <unicode/uchar.h>

#include <charconv>
#include <map>
#include <mutex>

#include "text/icu.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

// Part of a name such as "MP3" or "x²". Chinese, Japanese and Korean words stand right against their numbers.
bool is_name_part(char32_t c) {
  if (c < 0x80) return is_digit(static_cast<char>(c)) || is_ascii_letter(static_cast<char>(c)) || c == '_';
  const auto category = U_GET_GC_MASK(c);
  return (category & (U_GC_LC_MASK | U_GC_N_MASK | U_GC_M_MASK)) != 0;
}

// Takes a mark off `text` that joins it to the digits before it, as in "16:9", "978-3" and "10 000".
bool take_joint(std::string_view& text, bool after_digit) {
  Scanner s(text);
  const bool groups = text.size() >= 4 && text.starts_with(" 0") && is_digit(text[2]) && is_digit(text[3]);
  if (!(groups && after_digit && s.eat(" ")) && !s.eat_any({"^-", "\u202F", "\u2009", ".", ",", ":", "/", "-", "–", "'",
                                                            "’", "^", "=", "*", "+", "~", "〜", "～", "．"}))
    return false;
  if (!starts_with_digit(s.rest())) return false;
  text = s.rest();
  return true;
}

}  // namespace

std::string number_words(std::int64_t number, std::string_view language, std::string_view form) {
  // ICU's words for these are those of a telephone number.
  if (number == 0 && language == "ja") return "零";
  if (number == 0 && language == "ko") return "영";
  static std::mutex mutex;
  static std::map<std::string, icu::RuleBasedNumberFormat, std::less<>> formats;  // Each takes a millisecond to make.
  const std::lock_guard lock(mutex);
  IcuStatus status;
  auto found = formats.find(language);
  if (found == formats.end()) {
    const std::string code(language);
    found = formats.try_emplace(code, icu::URBNF_SPELLOUT, icu::Locale(code.c_str()), status).first;
    status.check();
  }
  icu::UnicodeString words;
  icu::FieldPosition position;
  found->second.format(number, to_icu(std::string("%spellout-").append(form)), words, position, status);
  if (status.isFailure()) found->second.format(number, words);
  return from_icu(words.findAndReplace(u'\u00AD', {}));  // ICU marks where a long word may be hyphenated.
}

std::string digit_by_digit(std::string_view digits, std::string_view language) {
  std::string words;
  for (const char digit : digits) {
    if (!words.empty() && language != "ja") words += ' ';
    words += number_words(digit - '0', language);
  }
  return words;
}

std::int64_t value_of(std::string_view digits) {
  std::int64_t value = -1;
  if (digits.size() <= kMostDigits) std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

std::string read_grouped(Scanner& s, std::string_view separator) {
  std::string digits(s.digits());
  if (digits.empty() || digits.size() > 3 || digits.front() == '0') return digits;
  for (Scanner next = s;; s = next) {
    const std::string_view group = next.digits_after(separator);
    if (group.size() != 3) return digits;
    digits += group;
  }
}

std::string word_before(const Scanner& s) {
  std::string_view before = s.before();
  for (int i = 0; i < 2 && !before.empty() && is_any(before.substr(before.size() - 1), {" ", "\n", "-", ":"}); ++i) {
    before.remove_suffix(1);
  }
  std::size_t start = before.size();
  while (start > 0 && is_ascii_letter(before[start - 1])) --start;
  std::string word(before.substr(start));
  for (char& c : word) c |= 0x20;
  return word;
}

std::string_view word_after(Scanner s) { return s.eat_space() ? s.letters() : ""; }

bool eat_minus(Scanner& s) {
  const std::string_view before = s.before();
  if (!before.empty() && !is_any(before.substr(before.size() - 1), {" ", "\n", "(", "="})) return s.eat("−");
  return s.eat_any({"-", "−"});
}

bool ends_token(const Scanner& s) {
  std::string_view after = s.rest();
  return after.empty() || (!take_joint(after, is_digit(s.before().back())) && !is_name_part(take_utf8(after)));
}

void skip_token(std::string_view& text) {
  const char32_t first = take_utf8(text);
  if (!is_name_part(first) && first != '^' && first != '/' && u_charType(first) != U_CURRENCY_SYMBOL) return;
  while (!text.empty()) {
    const char last = *(text.data() - 1);
    const bool after_word =
        u_isdigit(first) == 0 && is_ascii_letter(last) && text.starts_with('-');  // "COVID-19" is read.
    if (!after_word && take_joint(text, is_digit(last))) continue;
    std::string_view rest = text;
    if (const char32_t c = take_utf8(rest); !is_name_part(c) && c != '$') return;  // "R$5" is not in dollars.
    text = rest;
  }
}

}  // namespace kinevox
