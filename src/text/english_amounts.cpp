#include <array>
#include <utility>

#include "text/english_numbers.h"

namespace kinevox {
namespace {

struct Currency {
  std::string_view sign;
  UnitName whole, hundredth;
};

constexpr UnitName kCents = {"cent", "cents"};
constexpr auto kCurrencies = std::to_array<Currency>({{"$", {"dollar", "dollars"}, kCents},
                                                      {"€", {"euro", "euros"}, kCents},
                                                      {"£", {"pound", "pounds"}, {"penny", "pence"}},
                                                      {"₹", {"rupee", "rupees"}},
                                                      {"₩", {"won", "won"}},
                                                      {"US$", {"US dollar", "US dollars"}, kCents},
                                                      {"A$", {"Australian dollar", "Australian dollars"}, kCents},
                                                      {"C$", {"Canadian dollar", "Canadian dollars"}, kCents}});

struct Amount {
  bool negative = false;
  const Currency* currency = nullptr;
  std::string whole;
  std::string_view decimals;
  std::string_view scale;  // "million"
  std::optional<UnitName> unit;

  bool is_bare() const { return currency == nullptr && !unit && scale.empty(); }
  bool has_cents() const {
    return currency != nullptr && !currency->hundredth.one.empty() && decimals.size() == 2 && scale.empty();
  }
};

const Currency* read_currency(Scanner& s) {
  const auto* found = std::ranges::find_if(kCurrencies, [&](const Currency& c) { return s.eat(c.sign); });
  return found == kCurrencies.end() ? nullptr : found;
}

// A letter stands for a scale only in a sum of money.
std::string_view read_scale(Scanner& s, bool money) {
  Scanner end = s;
  const bool spaced = end.eat_space();
  std::string_view scale = end.letters();
  if (money && (!spaced || is_any(scale, {"bn", "M", "B"}))) {
    if (is_any(scale, {"k", "K"})) scale = "thousand";
    if (is_any(scale, {"m", "M", "mn", "MM"})) scale = "million";
    if (is_any(scale, {"b", "B", "bn"})) scale = "billion";
    if (is_any(scale, {"T", "tn"})) scale = "trillion";
  }
  if (!is_any(scale, {"thousand", "million", "billion", "trillion", "Thousand", "Million", "Billion", "Trillion"})) {
    return "";
  }
  s = end;
  return scale;
}

std::optional<Amount> parse_amount(Scanner& s, bool money) {
  Amount amount{.negative = eat_minus(s), .currency = read_currency(s)};
  const bool starts_word = s.before().empty() || s.before().ends_with(' ') || amount.currency != nullptr;
  amount.whole = read_grouped(s, ",");
  if (!amount.whole.empty() || starts_word || amount.negative) amount.decimals = s.digits_after(".");
  if (amount.whole.empty() && amount.decimals.empty()) return std::nullopt;
  if (amount.whole.size() > kMostDigits || (amount.whole.size() > 1 && amount.whole.front() == '0'))
    return std::nullopt;
  amount.scale = read_scale(s, money || amount.currency != nullptr);
  if (amount.currency != nullptr) return amount;
  Scanner after = s;
  after.eat_space();
  amount.currency = read_currency(after);
  if (amount.currency != nullptr && !starts_with_digit(after.rest())) {
    s = after;
  } else {
    amount.currency = nullptr;
    amount.unit = read_unit(s);
  }
  return amount;
}

std::string say_number(const Amount& amount) {
  std::string words = amount.negative ? "minus " : "";
  if (!amount.whole.empty()) words += cardinal(value_of(amount.whole)) + (amount.decimals.empty() ? "" : " ");
  if (!amount.decimals.empty()) words += "point " + digit_by_digit(amount.decimals, "en");
  return amount.scale.empty() ? words : words.append(" ").append(amount.scale);
}

std::string count_of(std::string number, const UnitName& name, bool singular) {
  return number.append(" ").append(singular ? name.one : name.many);
}

// As an adjective, the name is singular: "a five dollar bill".
std::string say_amount(Amount amount, bool adjective) {
  const std::int64_t cents = amount.has_cents() ? value_of(amount.decimals) : 0;
  if (amount.has_cents()) {
    amount.decimals = "";
    if (amount.whole.empty()) amount.whole = "0";
  }
  const std::optional<UnitName> name = amount.currency != nullptr ? amount.currency->whole : amount.unit;
  if (!name) return say_number(amount);
  const bool one = amount.whole == "1" && amount.decimals.empty() && amount.scale.empty();
  std::string words = count_of(say_number(amount), *name, one || adjective);
  if (cents == 0) return words;
  const std::string change = count_of(cardinal(cents), amount.currency->hundredth, cents == 1 || adjective);
  if (amount.whole != "0") return words + " and " + change;
  return (amount.negative ? "minus " : "") + change;
}

// With a hyphen, "3-2" may be a score or a subtraction, and "555-1234" a telephone number.
bool is_range(const Amount& from, const Amount& to) {
  if (!from.is_bare() || !to.is_bare()) return true;
  if (from.whole.size() >= 3 && to.whole.size() >= 4 && !to.whole.ends_with('0')) return false;
  return std::pair(value_of(from.whole), from.decimals) < std::pair(value_of(to.whole), to.decimals);
}

// "$5-10" and "$5-$10 million" name their currency once, at the end.
std::string say_range(Amount from, Amount to, bool adjective) {
  if (to.currency == nullptr && !to.unit) to.currency = from.currency;
  if (from.currency == to.currency && !from.has_cents()) from.currency = nullptr;
  return say_amount(from, adjective) + " to " + say_amount(to, adjective);
}

std::string read_rate(Scanner& s) {
  Scanner end = s;
  if (!end.eat("/")) return "";
  std::string_view per = end.letters();
  if (is_any(per, {"s", "sec"})) per = "second";
  if (is_any(per, {"h", "hr"})) per = "hour";
  if (per == "min") per = "minute";
  if (per == "mo") per = "month";
  if (per == "yr") per = "year";
  if (per == "kg") per = "kilogram";
  if (per == "lb") per = "pound";
  if (!is_any(per, {"second", "minute", "hour", "day", "night", "week", "month", "year", "person", "user", "kilogram",
                    "pound"})) {
    return "";
  }
  s = end;
  return std::string(" per ").append(per);
}

}  // namespace

Reading read_amount(Scanner& s) {
  const Scanner start = s;
  std::optional<Amount> from = parse_amount(s, /*money=*/false);
  if (!from) return std::nullopt;
  std::optional<Amount> to;
  if (Scanner end = s; eat_dash(end) || (from->currency != nullptr && end.eat(" to "))) {
    const bool hyphen = end.before().ends_with('-') || end.before().ends_with("– ");
    const bool worded = end.before().ends_with("to ");
    to = parse_amount(end, from->currency != nullptr);
    if (to && hyphen && (!is_range(*from, *to) || end.rest().starts_with(" ="))) return std::nullopt;
    // "$5 to 10 people" is no range, but "$5 to 10 million" is.
    if (to && worded && (to->scale.empty() || !from->scale.empty() || to->currency != nullptr)) to.reset();
    if (to) s = end;
  }
  // "$5 million dollars" says its currency itself.
  if (Amount& last = to ? *to : *from; last.currency != nullptr && word_after(s) == last.currency->whole.many) {
    last.currency = from->currency = nullptr;
  }
  const bool adjective = is_any(word_before(start), {"a", "an"}) && !word_after(s).empty();
  const std::string words = to ? say_range(*from, *to, adjective) : say_amount(*from, adjective);
  return words + read_rate(s);
}

}  // namespace kinevox
