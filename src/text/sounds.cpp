#include "text/sounds.h"

#include <unicode/translit.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>
#include <utility>

#include "text/number_words.h"
#include "text/regex.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

std::string to_latin(std::string_view text) {
  // Most text needs none of it, and ICU takes tens of milliseconds to read these rules.
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return std::string(text);
  static const std::unique_ptr<const icu::Transliterator> rules = [] {
    UErrorCode status = U_ZERO_ERROR;
    return std::unique_ptr<icu::Transliterator>(
        icu::Transliterator::createInstance("NFKC; Any-Latin; Latin-ASCII", UTRANS_FORWARD, status));
  }();
  if (!rules) throw std::runtime_error("ICU cannot transliterate");
  icu::UnicodeString wide = icu::UnicodeString::fromUTF8(text);
  rules->transliterate(wide);
  std::string latin;
  return wide.toUTF8String(latin);
}

// The first that fits is taken. ^ and $ are the ends of the word.
constexpr auto kEnglish = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"^one$", "wan"}, {"^two$", "ta"}, {"^kn", "n"},  {"^gn", "n"}, {"^wr", "r"},  {"^ps", "s"}, {"mb$", "m"},
     {"gn$", "n"},     {"tio", "Sa"},   {"sio", "Sa"}, {"tch", "C"}, {"dge", "je"}, {"gh", ""},   {"wh", "w"},
     {"ph", "f"},      {"sh", "S"},     {"ch", "C"},   {"th", "T"},  {"ce", "se"},  {"ci", "si"}, {"cy", "si"},
     {"qu", "kw"},     {"ow", "o"},     {"aw", "a"},   {"ew", "e"},  {"c", "k"},    {"q", "k"},   {"x", "ks"},
     {"z", "s"},       {"^", ""},       {"$", ""}});

bool is_vowel(char32_t c) { return std::u32string_view(U"aeiouy").find(c) != std::u32string_view::npos; }

std::string respell_english(const std::string& word) {
  const std::string framed = "^" + word + "$";
  std::string spelt;
  for (std::string_view rest = framed; !rest.empty();) {
    const auto* rule = std::ranges::find_if(kEnglish, [&](const auto& r) { return rest.starts_with(r.first); });
    spelt += rule != kEnglish.end() ? rule->second : rest.substr(0, 1);
    rest.remove_prefix(rule != kEnglish.end() ? rule->first.size() : 1);
  }
  // The e of "made", "makes" and "baked".
  const std::size_t e = spelt.size() - (spelt.ends_with("es") || spelt.ends_with("ed") ? 2 : 1);
  if (spelt.size() > 2 && spelt[e] == 'e' && std::ranges::any_of(spelt.substr(0, e), is_vowel)) spelt.erase(e, 1);
  return spelt;
}

}  // namespace

std::u32string sounds_of(std::string_view word, const std::string& language) {
  static const Regex digits("[0-9]+");
  static const Regex parts(R"([\p{L}\p{M}\p{N}']+)");
  const std::string spelled = digits.replace(word, [&](const Regex::Match& number) {
    const std::int64_t value = value_of(number[0]);
    return " " + (value < 0 ? digit_by_digit(number[0], language) : number_words(value, language)) + " ";
  });
  std::u32string sounds;
  const std::string latin = to_lower(to_latin(spelled));
  parts.for_each(latin, [&](const Regex::Match& match) {
    std::string part(match[0]);
    std::erase(part, '\'');
    if (language == "en") part = respell_english(part);
    for (std::string_view rest = part; !rest.empty();) {
      const char32_t c = take_utf8(rest);
      const char32_t sound = is_vowel(c) ? kVowel : c;
      if (!sounds.ends_with(sound)) sounds += sound;
    }
  });
  return sounds;
}

}  // namespace kinevox
