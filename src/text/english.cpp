#include "text/english.h"

#include <map>

#include "text/regex.h"

namespace kinevox {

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

}  // namespace kinevox
