// The words that stand for symbols, in each language whose text is spelled out.
#pragma once

#include <string_view>

namespace kinevox {

struct Language {
  std::string_view name, code;
  std::string_view dot, at, slash;  // In addresses.
  std::string_view yes, no;         // For a tick and a cross.
  std::string_view point, minus, percent;
  std::string_view euros, dollars;
};

// By a name from `language_name`. Null for a language that is not known here.
const Language* find_language(std::string_view name);

// Japanese for a text with kana, Korean for one with Hangul, and else null.
const Language* language_of_script(std::string_view text);

inline bool is_english(const Language* language) { return language != nullptr && language->code == "en"; }

}  // namespace kinevox
