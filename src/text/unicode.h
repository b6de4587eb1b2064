// Facts about Unicode text, from ICU, on UTF-8 strings.
#pragma once

#include <string>
#include <string_view>

namespace kinevox {

std::string to_nfc(std::string_view text);
std::string to_nfd(std::string_view text);
std::string to_lower(std::string_view text);

// White space of any script, and control characters.
bool is_space(char32_t c);
bool is_letter(char32_t c);

// A bracket or a quotation mark that can close, in one language or another.
bool is_closer(char32_t c);

std::string_view trim(std::string_view text);

// Whether `text` has a letter or a number.
bool has_words(std::string_view text);

// The English name, in lower case, of the language that `name` stands for. "German", "de", "deu", "de_DE" and "de-AT"
// all give "german". Anything unknown comes back in lower case.
std::string language_name(std::string_view name);

// ISO 639-2's code of the language that `name` stands for, as above: "deu". Empty if it is unknown.
std::string three_letter_code(std::string_view name);

}  // namespace kinevox
