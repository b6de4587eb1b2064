#include "text/english.h"

#include <fmt/core.h>

#include <map>

#include "text/regex.h"
#include "text/unicode.h"

namespace kinevox {
namespace {

std::string expand_titles(std::string_view text) {
  static const std::map<std::string_view, std::string_view> titles = {
      {"Capt", "Captain"},   {"Col", "Colonel"},        {"Dr", "Doctor"},    {"Gen", "General"}, {"Gov", "Governor"},
      {"Lt", "Lieutenant"},  {"Mr", "Mister"},          {"Mrs", "Missus"},   {"Ms", "Miz"},      {"Mt", "Mount"},
      {"Prof", "Professor"}, {"Rep", "Representative"}, {"Rev", "Reverend"}, {"Sen", "Senator"}, {"Sgt", "Sergeant"},
      {"St", "Saint"},       {"vs", "versus"}};
  // After a name or an ordinal, "St." is a street, and may well end the sentence.
  static const Regex abbreviation(R"(\b(?:[\p{Lu}\d]\w{0,30} St\.|(\p{L}{2,4})\.(?= \p{Lu})))");
  return abbreviation.replace(text, [](const Regex::Match& match) {
    const auto found = titles.find(match[1]);
    return std::string(found == titles.end() ? match[0] : found->second);
  });
}

struct Unit {
  std::string_view one, many;

  std::string of(std::string_view count) const { return fmt::format("{} {}", count, count == "1" ? one : many); }
};

struct Currency {
  Unit whole, hundredth;
};

std::string expand_money(std::string_view text) {
  static const std::map<std::string_view, Currency> currencies = {{"$", {{"dollar", "dollars"}, {"cent", "cents"}}},
                                                                  {"€", {{"euro", "euros"}, {"cent", "cents"}}},
                                                                  {"£", {{"pound", "pounds"}, {"penny", "pence"}}}};
  static const std::map<std::string, std::string_view> scales = {
      {"k", "thousand"}, {"m", "million"}, {"b", "billion"}, {"bn", "billion"}};
  static const Regex money(R"(([$€£])(\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.(\d{1,9}))?)"
                           R"((?i:([km]|bn?)| (thousand|million|billion|trillion))?(?![\p{L}\p{N}]|[.,]\d))");
  return money.replace(text, [](const Regex::Match& match) {
    const Currency& currency = currencies.at(match[1]);
    const std::string_view whole = match[2];
    const std::string_view decimals = match[3];
    const std::string_view scale = match[4].empty() ? match[5] : scales.at(to_lower(match[4]));
    if (!scale.empty() || decimals.size() != 2) {
      return currency.whole.of(
          fmt::format("{}{}{}{}{}", whole, decimals.empty() ? "" : ".", decimals, scale.empty() ? "" : " ", scale));
    }
    if (decimals == "00") return currency.whole.of(whole);
    const std::string change = currency.hundredth.of(decimals.substr(decimals.starts_with('0') ? 1 : 0));
    return whole == "0" ? change : currency.whole.of(whole) + " and " + change;
  });
}

}  // namespace

std::string expand_english(std::string_view text) { return expand_money(expand_titles(text)); }

}  // namespace kinevox
