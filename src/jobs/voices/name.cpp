#include "jobs/voices/name.h"

#include <fmt/core.h>
#include <unictype.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/wording.h"
#include "hub/catalog.h"
#include "jobs/word_search.h"
#include "request/checks.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

// Trimmed, with one space between words. Nothing unless it is UTF-8, and short enough to be some form of a name.
std::optional<std::u32string> tidy(std::string_view name) {
  if (name.size() > 16 * kMaxVoiceNameLength) return std::nullopt;
  std::u32string words;
  while (!name.empty()) {
    const char32_t c = take_utf8(name);
    if (c == kInvalidCodePoint) return std::nullopt;
    if (!uc_is_property_white_space(c)) {
      words += c;
    } else if (!words.empty() && words.back() != ' ') {
      words += ' ';
    }
  }
  if (words.ends_with(' ')) words.pop_back();
  return words;
}

std::string to_utf8(std::u32string_view words) {
  std::string text;
  for (const char32_t c : words) append_utf8(text, c);
  return text;
}

bool is_visible(char32_t c) {
  return uc_is_general_category_withtable(c, UC_CATEGORY_MASK_L | UC_CATEGORY_MASK_N | UC_CATEGORY_MASK_So) &&
         !uc_is_property_default_ignorable_code_point(c);
}

bool is_forbidden(char32_t c) {
  return c == '/' || c == '\\' || uc_is_general_category_withtable(c, UC_CATEGORY_MASK_Cc) ||
         uc_is_property_bidi_control(c);
}

}  // namespace

std::string voice_key(std::string_view name) {
  std::u32string words = tidy(name).value_or(U"");
  std::erase_if(words, [](char32_t c) { return uc_is_property_default_ignorable_code_point(c); });
  return fold_case(to_utf8(words));
}

bool means_default_voice(std::string_view name) {
  // The second is listed by groxaxo's server.
  constexpr std::array kNames = {"default", "reference_audio", "alloy", "ash",  "ballad", "cedar",   "coral", "echo",
                                 "fable",   "marin",           "nova",  "onyx", "sage",   "shimmer", "verse"};
  return std::ranges::any_of(kNames, [&](std::string_view known) { return same_name(name, known); });
}

bool is_reserved_voice_name(std::string_view name) {
  using enum ModelKind::Variant;
  const std::string key = voice_key(name);
  return means_default_voice(key) || is_preset_of(custom_voice, key) || is_preset_of(vibevoice, key) ||
         is_piper_voice(key);
}

std::string checked_voice_name(std::string_view name) {
  const std::optional<std::u32string> words = tidy(name);
  if (!words || words->size() > kMaxVoiceNameLength) {
    throw refusal("name", fmt::format("The name is longer than {} characters, or is not UTF-8.", kMaxVoiceNameLength),
                  "Use a short one, such as 'Aunt Zoë'.");
  }
  if (std::ranges::any_of(*words, is_forbidden) || words->starts_with('.') || words->starts_with('-')) {
    throw refusal("name", "A voice's name cannot hold a slash or a control character, or start with a dot or a dash.",
                  "Use words, such as 'Aunt Zoë'.");
  }
  if (std::ranges::none_of(*words, is_visible)) {
    throw refusal("name", "The name has no letter or digit.", "Use words, such as 'Aunt Zoë'.");
  }
  std::string plain = to_utf8(*words);
  if (is_reserved_voice_name(plain)) {
    throw refusal("name", fmt::format("'{}' already means a preset, a Piper voice or one of OpenAI's voices.", plain),
                  "Choose another name.");
  }
  return plain;
}

}  // namespace kinevox
