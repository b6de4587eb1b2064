#include "text/espeak.h"

#include <espeak-ng/espeak_ng.h>
#include <espeak-ng/speak_lib.h>
#include <fmt/core.h>
#include <unicode/uchar.h>

#include <array>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "text/regex.h"
#include "text/unicode.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

void select_voice(const std::string& voice) {
  // espeak_Initialize would also look for a sound server.
  static const bool started = [] {
    espeak_ng_InitializePath(nullptr);
    return espeak_ng_Initialize(nullptr) == ENS_OK;
  }();
  if (started && espeak_ng_SetVoiceByName(voice.c_str()) == ENS_OK) return;
  throw Error(
      {.code = ErrorCode::unavailable,
       .field = "voice",
       .cause = fmt::format("The espeak-ng on this machine has no data for '{}', which this voice needs.", voice),
       .remedy = "Install or update espeak-ng-data, or choose another voice."});
}

// The mark that stands for `c` among the phonemes, if `c` can end a clause.
std::string_view mark_for(char32_t c) {
  constexpr std::array<std::pair<std::u32string_view, std::string_view>, 6> kMarks = {{{U".。．｡।॥۔։።", "."},
                                                                                       {U"?？؟\u037E፧", "?"},
                                                                                       {U"!！‼", "!"},
                                                                                       {U",，、､،፣", ", "},
                                                                                       {U":：", ": "},
                                                                                       {U";；؛፤–—¡¿", "; "}}};
  for (const auto& [characters, mark] : kMarks) {
    if (characters.find(c) != std::u32string_view::npos) return mark;
  }
  return {};
}

bool is_closer(char32_t c) {
  return is_space(c) || u_hasBinaryProperty(c, UCHAR_QUOTATION_MARK) != 0 || u_charType(c) == U_END_PUNCTUATION;
}

// Only espeak-ng after 1.52 reports how a clause ended, so this reads it from the text: the first of the marks at its
// end counts, and an ellipsis is none.
std::string_view terminator(std::string_view clause) {
  for (std::string_view rest = clause; !rest.empty() && is_closer(take_last_utf8(rest));) clause = rest;
  std::string_view mark;
  for (std::string_view rest = clause; !rest.empty();) {
    const std::string_view earlier = mark_for(take_last_utf8(rest));
    if (earlier.empty()) break;
    mark = clause.substr(rest.size()).starts_with("...") ? std::string_view() : earlier;
  }
  return mark;
}

}  // namespace

std::vector<std::string> espeak_sentences(const std::string& voice, std::string_view text) {
  static const Regex language_switch(R"(\([^)]+\))");
  const std::string input(text);

  // The library keeps a character of look-ahead between calls, so nothing may come between it and the text's end.
  std::vector<std::pair<std::string, std::string_view>> clauses;
  {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    select_voice(voice);
    std::string_view rest = input;
    for (const void* next = input.c_str(); next != nullptr;) {
      const char* ipa = espeak_TextToPhonemes(&next, espeakCHARS_UTF8, espeakPHONEMES_IPA);
      std::string_view clause = rest;
      if (next != nullptr) {
        clause = rest.substr(0, static_cast<const char*>(next) - rest.data());
        if (!clause.empty()) take_last_utf8(clause);
      }
      rest.remove_prefix(clause.size());
      clauses.emplace_back(ipa == nullptr ? "" : ipa, terminator(clause));
    }
  }

  std::vector<std::string> sentences;
  bool ended = true;
  for (const auto& [ipa, mark] : clauses) {
    if (ipa.empty() && (ended || mark.empty())) continue;
    if (ended) sentences.emplace_back();
    std::string& sentence = sentences.back();
    if (!ipa.empty() && !sentence.empty() && !sentence.ends_with(' ')) sentence += ' ';
    sentence.append(language_switch.replace(ipa, [](const Regex::Match&) { return ""; })).append(mark);
    ended = mark.size() == 1;  // The marks that go on have a space after them.
  }
  return sentences;
}

}  // namespace kinevox
