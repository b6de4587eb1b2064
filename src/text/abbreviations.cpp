#include "text/abbreviations.h"

#include <unicode/uchar.h>

#include "text/scanner.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

// Without the quotes, brackets and emphasis that open it.
std::string_view last_word(std::string_view text) {
  std::string_view word = text.substr(text.find_last_of(" \t\n") + 1);
  for (std::string_view rest = word; !rest.empty() && u_ispunct(take_utf8(rest)) != 0;) word = rest;
  return word;
}

}  // namespace

bool ends_in_abbreviation(std::string_view text) {
  const std::string_view word = last_word(text);
  if (word.empty()) return false;
  std::string_view rest = word;
  // A syllable of Korean or a Chinese character is a word, not an initial.
  if (u_hasBinaryProperty(take_last_utf8(rest), UCHAR_CASED) != 0 && (rest.empty() || rest.ends_with('.'))) return true;
  if (word.size() <= 2 && Scanner(word).digits() == word) return true;
  return is_any(word, {"Adm",  "Capt", "Cmdr", "Col",  "Dott", "Dr",  "Dra", "Fig",  "Fr",     "Gen",  "Gov",
                       "Hon",  "Hr",   "Lt",   "Maj",  "Mlle", "Mme", "Mr",  "Mrs",  "Messrs", "Ms",   "Mt",
                       "Mx",   "Nr",   "Pres", "Prof", "Rep",  "Rev", "Sen", "Sgt",  "Sig",    "Sr",   "Sra",
                       "Srta", "St",   "bzw",  "ca",   "cf",   "dhr", "dr",  "evtl", "ggf",    "inkl", "mevr",
                       "np",   "prof", "sog",  "tzw",  "ul",   "vgl", "viz", "vs",   "ул",     "им"});
}

bool may_end_in_abbreviation(std::string_view text) {
  return is_any(last_word(text),
                {"Jan",  "Feb",  "Mar",    "Apr", "Jun",  "Jul",  "Aug", "Sep", "Sept", "Oct",  "Nov",  "Dec",
                 "Mon",  "Tue",  "Wed",    "Thu", "Fri",  "Sat",  "Sun", "Art", "Ave",  "Blvd", "Bros", "Ch",
                 "Co",   "Corp", "Dept",   "Eq",  "Inc",  "Jr",   "Ltd", "No",  "Nos",  "Rd",   "Sec",  "Tel",
                 "Vol",  "al",   "approx", "ch",  "dept", "est",  "etc", "ext", "fig",  "ft",   "hr",   "hrs",
                 "incl", "lb",   "lbs",    "max", "min",  "no",   "oz",  "pp",  "sec",  "sq",   "tbsp", "tsp",
                 "vol",  "Abs",  "Mio",    "Mrd", "usw",  "bijv", "ecc", "enz", "env",  "itd",  "pág"});
}

bool continues_quote(char32_t last, char32_t next) {
  return is_closer(last) && std::u32string_view(U"とっのをがはにも").find(next) != std::u32string_view::npos;
}

}  // namespace kinevox
