#include "text/language.h"

#include <algorithm>
#include <array>

#include "text/utf8.h"

namespace kinevox {
namespace {

constexpr auto kLanguages = std::to_array<Language>({
    {"english", "en", "dot", "at", "slash", "yes", "no", "point", "minus", "percent", "euros", "dollars"},
    {"dutch", "nl", "punt", "apenstaartje", "slash", "ja", "nee", "komma", "min", "procent", "euro", "dollar"},
    {"french", "fr", "point", "arobase", "slash", "oui", "non", "virgule", "moins", "pour cent", "euros", "dollars"},
    {"german", "de", "Punkt", "at", "Schrägstrich", "ja", "nein", "Komma", "minus", "Prozent", "Euro", "Dollar"},
    {"italian", "it", "punto", "chiocciola", "barra", "sì", "no", "virgola", "meno", "per cento", "euro", "dollari"},
    {"japanese", "ja", "ドット", "アット", "スラッシュ", "はい", "いいえ", "点", "マイナス", "パーセント", "ユーロ",
     "ドル"},
    {"korean", "ko", "점", "골뱅이", "슬래시", "예", "아니요", "점", "마이너스", "퍼센트", "유로", "달러"},
    // Polish numbers and currencies decline with the sentence, so they are left.
    {"polish", "pl", "kropka", "małpa", "ukośnik", "tak", "nie"},
    // In these two, "$" is as likely a peso or a real.
    {"portuguese", "pt", "ponto", "arroba", "barra", "sim", "não", "vírgula", "menos", "por cento", "euros"},
    {"spanish", "es", "punto", "arroba", "barra", "sí", "no", "coma", "menos", "por ciento", "euros"},
});

}  // namespace

const Language* find_language(std::string_view name) {
  const auto* found = std::ranges::find(kLanguages, name, &Language::name);
  return found == kLanguages.end() ? nullptr : found;
}

const Language* language_of_script(std::string_view text) {
  while (!text.empty()) {
    const char32_t c = take_utf8(text);
    if (c >= U'ぁ' && c <= U'ヺ') return find_language("japanese");
    if (c >= U'가' && c <= U'힣') return find_language("korean");
  }
  return nullptr;
}

}  // namespace kinevox
