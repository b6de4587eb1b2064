#include "text/numbers.h"

#include <unicode/uchar.h>

#include "text/english_numbers.h"
#include "text/number_words.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

bool agrees_in_gender(std::int64_t number, std::string_view code) {
  const std::string plain = number_words(number, code);
  return number_words(number, code, "cardinal-masculine") != plain ||
         number_words(number, code, "cardinal-feminine") != plain;
}

// Korean has two sets of numbers. These words take the Chinese one, but June and October drop a letter of it.
bool is_sino_korean(std::int64_t number, Scanner s) {
  if (s.eat("월")) return number != 6 && number != 10;
  return s.eat_any({"년", "일", "원", "초", "층", "개월", "학년", "달러", "퍼센트", "만 원", "만원", "억"});
}

// "3 000" may be one number or two.
bool is_beside_number(const Scanner& start, Scanner end) {
  std::string_view before = start.before();
  if (!before.empty() && u_isUWhiteSpace(take_last_utf8(before)) != 0 && !before.empty() && is_digit(before.back())) {
    return true;
  }
  return end.eat_space() && starts_with_digit(end.rest());
}

std::string_view read_sign(Scanner& s, const Language& language) {
  if (s.eat_any({"%", "％"})) return language.percent;
  if (s.eat("€")) return language.euros;
  return !language.dollars.empty() && s.eat("$") ? language.dollars : "";
}

Reading read_whole_number(std::int64_t number, const Scanner& start, Scanner end, std::string_view code) {
  if (code == "ja") return number_words(number, code);
  if (code == "ko") return is_sino_korean(number, end) ? Reading(number_words(number, code)) : std::nullopt;
  if (end.rest().starts_with("º") || end.rest().starts_with("ª") || end.rest().starts_with(".º") ||
      end.rest().starts_with("°") || (code == "de" && number < 1000 && end.rest().starts_with('.'))) {
    return std::nullopt;  // An ordinal.
  }
  const std::string_view next = word_after(end);
  const bool like_year = number >= 1100 && number < 2100 && end.before().size() - start.before().size() == 4;
  if (like_year && code == "de" && (next.empty() || next.front() >= 'a')) {
    return number_words(number, code, "numbering-year");
  }
  if (agrees_in_gender(number, code) && !(like_year && next.empty())) return std::nullopt;
  return number_words(number, code);
}

Reading read_other(Scanner& s, const Language& language) {
  if (language.point.empty()) return std::nullopt;
  const std::string_view code = language.code;
  const bool asian = code == "ja" || code == "ko";
  const std::string space = code == "ja" ? "" : " ";
  const Scanner start = s;
  const bool negative = eat_minus(s);
  std::string_view sign = s.rest().starts_with('%') ? "" : read_sign(s, language);
  const bool sign_first = !sign.empty();
  if (sign_first) s.eat_space();
  Scanner narrow = s;
  std::string digits = read_grouped(s, asian ? "," : ".");
  if (std::string spaced = read_grouped(narrow, "\u202F"); spaced.size() > digits.size()) {
    digits = std::move(spaced);
    s = narrow;
  }
  const std::int64_t number = value_of(digits);
  const std::string_view decimals = s.digits_after(asian ? "." : ",");
  if (number < 0 || (digits.size() > 1 && digits.front() == '0') || is_beside_number(start, s)) return std::nullopt;
  if (digits.size() >= 7 && s.before().ends_with(digits)) return std::nullopt;  // Ungrouped, so perhaps a code.
  if (decimals.size() == 3 && !asian) return std::nullopt;  // Mexico, and text from English, group thousands so.
  if (Scanner after = s; sign_first) {
    // "€5 Millionen" would need its words in another order.
    if (after.eat_any({"万", "億", "만", "억"}) || (after.eat_space() && after.eat_any({"m", "M", "b", "B"})))
      return {};
  } else if (after.eat_space(), sign = read_sign(after, language); !sign.empty()) {
    s = after;
  }

  Reading words;
  if (!decimals.empty()) {
    words = number_words(number, code) + space + std::string(language.point) + space + digit_by_digit(decimals, code);
  } else if (sign.empty()) {
    words = read_whole_number(number, start, s, code);
  } else if (asian) {
    words = number_words(number, code);
  } else if (sign == language.percent ? code != "de" || number % 100 != 1 : number > 1 && number < 1'000'000) {
    words = number_words(number, code, sign == language.percent ? "numbering" : "cardinal-masculine");
  }
  if (words && negative) words = std::string(language.minus) + space + *words;
  if (words && !sign.empty()) words->append(space).append(sign);
  return words;
}

}  // namespace

std::string spell_numbers(std::string_view text, const Language& language) {
  const bool english = is_english(&language);
  if (std::ranges::none_of(text, [](char c) { return is_digit(c) || c == '\xC2'; })) return std::string(text);  // Or ½.
  std::string spelled;
  for (std::string_view rest = text; !rest.empty();) {
    Scanner s(text, text.size() - rest.size());
    Reading words;
    if (rest.front() != ' ') words = english ? read_english(s) : read_other(s, language);
    if (words && ends_token(s)) {
      spelled += *words;
      rest = s.rest();
    } else {
      const std::string_view start = rest;
      skip_token(rest);
      spelled += start.substr(0, start.size() - rest.size());
    }
  }
  return spelled;
}

}  // namespace kinevox
