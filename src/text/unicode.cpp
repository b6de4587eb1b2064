#include "text/unicode.h"

#include <unicode/locid.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include "text/icu.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

std::string normalize(std::string_view text, const icu::Normalizer2* (*form)(UErrorCode&)) {
  IcuStatus status;
  const icu::Normalizer2* normalizer = form(status);
  status.check();
  const icu::UnicodeString normal = normalizer->normalize(to_icu(text), status);
  status.check();
  return from_icu(normal);
}

}  // namespace

std::string to_nfc(std::string_view text) { return normalize(text, icu::Normalizer2::getNFCInstance); }

std::string to_nfd(std::string_view text) { return normalize(text, icu::Normalizer2::getNFDInstance); }

std::string to_lower(std::string_view text) { return from_icu(to_icu(text).toLower(icu::Locale::getRoot())); }

bool is_space(char32_t c) { return c <= ' ' || u_isUWhiteSpace(c) != 0 || u_charType(c) == U_CONTROL_CHAR; }

bool is_letter(char32_t c) { return u_isalpha(static_cast<UChar32>(c)) != 0; }

bool is_closer(char32_t c) {
  return c == '"' || c == '\'' || (U_GET_GC_MASK(c) & (U_GC_PE_MASK | U_GC_PF_MASK | U_GC_PI_MASK)) != 0;
}

std::string_view trim(std::string_view text) {
  for (std::string_view rest = text; !rest.empty() && is_space(take_utf8(rest));) text = rest;
  for (std::string_view rest = text; !rest.empty() && is_space(take_last_utf8(rest));) text = rest;
  return text;
}

bool has_words(std::string_view text) {
  while (!text.empty()) {
    const char32_t c = take_utf8(text);
    if ((U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_N_MASK)) != 0) return true;
  }
  return false;
}

std::string language_name(std::string_view name) {
  std::string lower = to_lower(trim(name));
  const std::string code = lower.substr(0, lower.find_first_of("-_"));
  if (code.size() < 2 || code.size() > 3) return lower;
  icu::UnicodeString english;
  const icu::Locale locale = icu::Locale::createCanonical(code.c_str());
  locale.getDisplayLanguage(icu::Locale::getEnglish(), english);
  const std::string found = to_lower(from_icu(english));
  return found.empty() || found == code ? lower : found;
}

std::string three_letter_code(std::string_view name) {
  const std::string wanted = language_name(name);
  for (const char* const* code = icu::Locale::getISOLanguages(); *code != nullptr; ++code) {
    if (language_name(*code) == wanted) return icu::Locale(*code).getISO3Language();
  }
  return "";
}

}  // namespace kinevox
