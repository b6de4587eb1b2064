#include "text/html.h"

#include <charconv>
#include <cstdint>
#include <map>

#include "text/scanner.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {

std::string decode_entity(std::string_view entity) {
  static const std::map<std::string_view, std::string_view> named = {
      {"amp", "&"},    {"apos", "'"},   {"asymp", "≈"},  {"bull", "•"},   {"cent", "¢"},   {"copy", "©"},
      {"deg", "°"},    {"divide", "÷"}, {"emsp", " "},   {"ensp", " "},   {"euro", "€"},   {"frac12", "½"},
      {"frac14", "¼"}, {"frac34", "¾"}, {"ge", "≥"},     {"gt", ">"},     {"hellip", "…"}, {"iexcl", "¡"},
      {"iquest", "¿"}, {"laquo", "«"},  {"larr", "←"},   {"ldquo", "“"},  {"le", "≤"},     {"lsquo", "‘"},
      {"lt", "<"},     {"mdash", "—"},  {"micro", "µ"},  {"middot", "·"}, {"minus", "−"},  {"nbsp", " "},
      {"ndash", "–"},  {"ne", "≠"},     {"oslash", "ø"}, {"para", "¶"},   {"pi", "π"},     {"plusmn", "±"},
      {"pound", "£"},  {"quot", "\""},  {"raquo", "»"},  {"rarr", "→"},   {"rdquo", "”"},  {"reg", "®"},
      {"rsquo", "’"},  {"sect", "§"},   {"shy", ""},     {"sup2", "²"},   {"sup3", "³"},   {"szlig", "ß"},
      {"thinsp", " "}, {"times", "×"},  {"trade", "™"},  {"yen", "¥"},    {"aelig", "æ"},  {"oelig", "œ"}};
  static const std::map<std::string_view, std::string_view> accents = {
      {"acute", "\u0301"}, {"cedil", "\u0327"}, {"circ", "\u0302"}, {"grave", "\u0300"},
      {"ring", "\u030A"},  {"tilde", "\u0303"}, {"uml", "\u0308"}};

  const std::string_view name = entity.substr(1, entity.size() - 2);
  if (Scanner number(name); number.eat("#")) {
    const int base = number.eat_any({"x", "X"}) ? 16 : 10;
    std::uint32_t c = 0;
    const std::string_view digits = number.rest();
    std::from_chars(digits.data(), digits.data() + digits.size(), c, base);
    if (c >= kInvalidCodePoint || (c >= 0xD800 && c <= 0xDFFF)) return std::string(entity);
    std::string character;
    append_utf8(character, is_space(c) ? ' ' : c);
    return character;
  }
  if (const auto found = named.find(name); found != named.end()) return std::string(found->second);
  const auto accent = accents.find(name.substr(1));
  return accent == accents.end() ? std::string(entity) : to_nfc(name.front() + std::string(accent->second));
}

std::string_view text_of_tag(std::string_view tag) {
  Scanner s(tag);
  if (s.eat("<!--")) return "";
  s.eat_any({"</", "<"});
  const std::string_view name = s.letters();
  if (name == "h") s.digits();
  const bool has_attributes = s.rest().find('=') != std::string_view::npos;
  if (!has_attributes && !is_any(trim(s.rest()), {">", "/>", "open>"})) return tag;
  if (const std::size_t alt = tag.find(" alt=\""); name == "img" && alt != std::string_view::npos) {
    const std::string_view description = tag.substr(alt + 6);
    return description.substr(0, description.find('"'));
  }
  if (is_any(name, {"a",    "abbr",   "b",      "big", "cite", "code", "del", "em",   "font",
                    "i",    "img",    "ins",    "kbd", "mark", "q",    "s",   "samp", "small",
                    "span", "strike", "strong", "sub", "sup",  "tt",   "u",   "var",  "wbr"})) {
    return "";
  }
  const bool parts_words = is_any(
      name, {"article", "blockquote", "body",   "br", "BR", "caption", "center", "dd", "details", "div", "dl",
             "dt",      "figcaption", "figure", "h",  "hr", "html",    "li",     "ol", "p",       "pre", "section",
             "summary", "table",      "tbody",  "td", "th", "thead",   "think",  "tr", "ul"});
  return parts_words ? " " : tag;
}

}  // namespace kinevox
