#include "text/espeak.h"

#include <espeak-ng/espeak_ng.h>
#include <espeak-ng/speak_lib.h>
#include <fmt/core.h>
#include <unicode/uchar.h>

#include <array>
#include <mutex>
#include <optional>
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
  // In 1.51, plain `cmn` spells out the pinyin of its own dictionary as English.
  if (started && espeak_ng_SetVoiceByName(voice == "cmn" ? "cmn-latn-pinyin" : voice.c_str()) == ENS_OK) return;
  throw Error(
      {.code = ErrorCode::unavailable,
       .field = "voice",
       .cause = fmt::format("The espeak-ng on this machine has no data for '{}', which this voice needs.", voice),
       .remedy = "Install or update espeak-ng-data, or choose another voice."});
}

struct Ending {
  std::string_view mark;  // What stands for it among the phonemes.
  bool ends_sentence = false;
};

// Nothing if `c` cannot end a clause. Piper gives no mark for those that need no space after them, as in Chinese.
std::optional<Ending> ending_for(char32_t c) {
  constexpr std::array<std::pair<std::u32string_view, Ending>, 8> kEndings = {{{U".۔።｡", {".", true}},
                                                                               {U"?\u037E؟፧⁇", {"?", true}},
                                                                               {U"!‼", {"!", true}},
                                                                               {U",՝،፣､", {", "}},
                                                                               {U":፥፦", {": "}},
                                                                               {U";\u0387؛፤–—", {"; "}},
                                                                               {U"։।॥෴།。！．？", {"", true}},
                                                                               {U"¡¿…、，：；", {""}}}};
  for (const auto& [characters, ending] : kEndings) {
    if (characters.find(c) != std::u32string_view::npos) return ending;
  }
  return std::nullopt;
}

bool may_follow_mark(char32_t c) {
  return is_space(c) || u_hasBinaryProperty(c, UCHAR_QUOTATION_MARK) != 0 || u_charType(c) == U_END_PUNCTUATION;
}

// Only espeak-ng after 1.52 reports how a clause ended, so this reads it from the text: the first of the marks at its
// end counts, and an ellipsis is none.
Ending ending_of(std::string_view clause) {
  for (std::string_view rest = clause; !rest.empty() && may_follow_mark(take_last_utf8(rest));) clause = rest;
  Ending first;
  for (std::string_view rest = clause; !rest.empty();) {
    const std::optional<Ending> earlier = ending_for(take_last_utf8(rest));
    if (!earlier) break;
    first = clause.substr(rest.size()).starts_with("...") ? Ending() : *earlier;
  }
  return first;
}

// The library holds a word in small buffers. It drops the end of a longer one, and overruns its stack on a long chain
// of single letters with full stops, which it gathers into one word.
std::string within_buffers(std::string_view text) {
  static const Regex initials(R"((?:\b\p{L}\p{M}*+ ?\. ?){12}(?=\p{L}))");
  static const Regex long_word(R"(\S{36}(?=\S{3}))");
  const auto followed_by = [](const char* gap) {
    return [gap](const Regex::Match& match) { return std::string(match[0]) + gap; };
  };
  return long_word.replace(initials.replace(text, followed_by(" , ")), followed_by(" "));
}

}  // namespace

std::vector<std::string> espeak_sentences(const std::string& voice, std::string_view text) {
  static const Regex language_switch(R"(\([^)]+\))");
  const std::string input = within_buffers(text);

  // The library keeps a character of look-ahead between calls, so nothing may come between it and the text's end.
  std::vector<std::pair<std::string, Ending>> clauses;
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
      clauses.emplace_back(ipa == nullptr ? "" : ipa, ending_of(clause));
    }
  }

  std::vector<std::string> sentences;
  bool ended = true;
  for (const auto& [ipa, ending] : clauses) {
    if (ipa.empty() && ended) continue;
    if (ended) sentences.emplace_back();
    std::string& sentence = sentences.back();
    if (!ipa.empty() && !sentence.empty() && !sentence.ends_with(' ')) sentence += ' ';
    sentence.append(language_switch.replace(ipa, [](const Regex::Match&) { return ""; })).append(ending.mark);
    ended = ending.ends_sentence;
  }
  return sentences;
}

}  // namespace kinevox
