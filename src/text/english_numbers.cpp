#include "text/english_numbers.h"

#include <vector>

namespace kinevox {
namespace {

// (555) 123-4567, +44 20 7946 0958, and "call 911".
Reading read_telephone(Scanner& s) {
  const Scanner start = s;
  const bool international = s.eat("+");
  std::string words = international ? "plus " : "";
  std::string shape;  // The size of each group.
  std::size_t count = 0;
  for (Scanner next = s; shape.size() < 6;) {
    const bool bracket = next.eat("(");
    const std::string_view group = next.digits();
    if (group.empty() || group.size() > 12 || (bracket && !next.eat(")"))) break;
    shape += static_cast<char>('0' + group.size());
    count += group.size();
    s = next;
    // Only in these can a space part two groups of one number.
    if (!next.eat_any({"-", "."}) && !((international || bracket) && next.eat(" ")) && !bracket) break;
  }
  const std::string_view written = s.before().substr(start.before().size());
  const bool dialled = is_any(shape, {"3", "34"}) && written.find('.') == written.npos &&
                       is_any(word_before(start), {"call", "dial", "phone", "tel", "fax"}) &&
                       (shape == "34" || is_any(written, {"911", "999", "112", "988"}));
  const bool abroad =
      international && count >= 8 && count <= 15 && (shape.size() != 2 || written.find('.') == written.npos);
  if (!dialled && !abroad && !is_any(shape, {"334", "1334"})) return std::nullopt;
  for (Scanner groups(written); !groups.rest().empty();) {
    while (groups.eat_any({"+", "(", ")", "-", ".", " "})) continue;
    if (const std::string_view group = groups.digits(); !group.empty()) words += digit_by_digit(group, "en") + ", ";
  }
  return words.substr(0, words.size() - 2);
}

// 1.2.3, v2, "version 3.10", and 192.168.0.1.
Reading read_version(Scanner& s) {
  const Scanner start = s;
  const bool marked = s.eat("v");
  std::vector<std::string_view> parts;
  for (std::string_view part = s.digits(); !part.empty(); part = s.digits_after(".")) {
    if (part.size() > 3) return std::nullopt;
    parts.push_back(part);
  }
  if (parts.empty() || parts.size() > 4) return std::nullopt;
  const bool named = parts.size() + (marked ? 1 : 0) >= 2 && is_any(word_before(start), {"version", "python"});
  if (!marked && !named && parts.size() < 3) return std::nullopt;
  // "1.000.000" is a million in much of the world.
  if (parts.size() == 3 && parts[1].size() == 3 && parts[2].size() == 3) return std::nullopt;
  std::string words = marked && word_before(start) != "version" ? "version " : "";
  for (const std::string_view& part : parts) {
    if (&part != parts.data()) words += parts.size() == 4 && !marked && !named ? " dot " : " point ";
    words += part.size() == 3 || part.front() == '0' ? digit_by_digit(part, "en") : cardinal(value_of(part));
  }
  return words;
}

Reading read_ordinal(Scanner& s) {
  const std::int64_t number = value_of(read_grouped(s, ","));
  if (number < 0 || !s.eat_any({"st", "nd", "rd", "th"})) return std::nullopt;
  return ordinal(number);
}

// Only the fractions of a kitchen or a workshop, since "9/11" and "7/10" are seldom fractions.
Reading read_fraction(Scanner& s) {
  const Scanner start = s;
  if (s.eat("24/7")) return "twenty-four seven";
  const std::int64_t whole = value_of(s.digits());
  if (whole < 0 || whole > 99 || s.rest().starts_with('/')) s = start;
  const bool mixed = s.before().size() > start.before().size();
  if (mixed) s.eat(" ");
  std::int64_t parts = 1;
  std::int64_t of = 0;
  if (s.eat_any({"½", "¼", "¾"})) {
    parts = s.before().ends_with("¾") ? 3 : 1;
    of = s.before().ends_with("½") ? 2 : 4;
  } else {
    const std::string_view above = s.digits();
    const std::string_view below = s.digits_after("/");
    if (above.size() != 1 || !is_any(below, {"2", "3", "4", "8"})) return std::nullopt;
    if (is_any(word_before(start), {"on", "until", "since", "due", "page", "step", "part"})) return std::nullopt;
    parts = value_of(above);
    of = value_of(below);
    if (parts == 0 || parts >= of || (parts % 2 == 0 && of % 2 == 0)) return std::nullopt;
  }
  std::string words = mixed ? cardinal(whole) + " and " : "";
  words += mixed && parts == 1 && of != 8 ? "a" : cardinal(parts);
  words += " " + (of == 2 ? "half" : of == 4 ? "quarter" : ordinal(of)) + (parts > 1 ? "s" : "");
  if (const std::optional<UnitName> unit = read_unit(s)) words.append(" ").append(mixed ? unit->many : unit->one);
  return words;
}

// 007, and a long number without commas, which is more likely a code than a count.
Reading read_code(Scanner& s) {
  const std::string_view digits = s.digits();
  const bool padded = digits.size() > 1 && digits.front() == '0';
  const bool long_one = digits.size() > kMostDigits || (digits.size() >= 7 && !digits.ends_with("000"));
  if (Scanner end = s; (!padded && !long_one) || digits.size() > 40 || read_unit(end)) return std::nullopt;
  return digit_by_digit(digits, "en");
}

// 1920x1080 and 2.5x.
Reading read_product(Scanner& s) {
  Reading words = read_amount(s);
  if (!words || words == "zero" || !s.eat_any({"x", "×"})) return std::nullopt;
  const bool cross = s.before().ends_with("×");
  if (!starts_with_digit(s.rest())) return *words + " times";
  const Reading other = read_amount(s);
  return other ? Reading(*words + (cross && word_after(s).empty() ? " times " : " by ") + *other) : std::nullopt;
}

// #1, No. 5, ~20 and <5.
Reading read_qualified(Scanner& s) {
  const std::string_view before = s.before();
  if (!before.empty() && !is_any(before.substr(before.size() - 1), {" ", "\n", "("})) return std::nullopt;
  const Scanner start = s;
  std::string words;
  if (s.eat_any({"#", "№", "№ "}) || (!word_before(start).empty() && s.eat("No. "))) {
    words = "number ";
    if (Scanner(s).digits().size() > 5) return std::nullopt;  // A colour.
  } else if (s.eat_any({"~", "≈"})) {
    words = "about ";
  } else if (!s.rest().starts_with("<3") && s.eat_any({"<", ">"})) {  // That is a heart.
    words = s.before().ends_with('<') ? "less than " : "more than ";
  } else if (s.eat_any({"+", "±"})) {
    words = s.before().ends_with('+') ? "plus " : "plus or minus ";
  } else {
    return std::nullopt;
  }
  const Reading amount = read_amount(s);
  return amount ? Reading(words + *amount + (s.eat("x") ? " times" : "")) : std::nullopt;
}

// A sign with a number on each side.
Reading read_operator(Scanner& s) {
  const std::string_view before = s.before();
  if (before.size() < 2 || before.back() != ' ' || !is_digit(before[before.size() - 2])) return std::nullopt;
  using Sign = std::pair<std::string_view, const char*>;
  for (const auto& [sign, word] :
       {Sign{"+", "plus"}, Sign{"−", "minus"}, Sign{"*", "times"}, Sign{"×", "times"}, Sign{"÷", "divided by"},
        Sign{"=", "equals"}, Sign{"<", "is less than"}, Sign{">", "is greater than"}}) {
    if (s.eat(sign)) return Scanner(s).digits_after(" ").empty() ? std::nullopt : Reading(word);
  }
  return std::nullopt;
}

}  // namespace

Reading read_english(Scanner& s) {
  // Whatever is read has a digit or a fraction near its start: "September 1" is the furthest.
  const std::string_view near = s.rest().substr(0, 12);
  if (std::ranges::none_of(near, [](char c) { return is_digit(c) || c == '\xC2'; })) return std::nullopt;
  for (const auto read : {read_date, read_time, read_telephone, read_version, read_ordinal, read_fraction, read_years,
                          read_code, read_amount, read_product, read_qualified, read_operator}) {
    Scanner end = s;
    if (Reading words = read(end); words && ends_token(end)) {
      s = end;
      return words;
    }
  }
  return std::nullopt;
}

}  // namespace kinevox
