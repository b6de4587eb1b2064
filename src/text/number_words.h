// Whole numbers in words, by ICU's rules, and what the readers of every language share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "text/scanner.h"

namespace kinevox {

// What a reader says for the text that it moved past. With none, the text is not of its kind.
using Reading = std::optional<std::string>;

inline constexpr std::size_t kMostDigits = 15;

// `form` names a rule set after its "%spellout-", such as "ordinal". A language that lacks it gives "numbering".
std::string number_words(std::int64_t number, std::string_view language, std::string_view form = "numbering");

std::string digit_by_digit(std::string_view digits, std::string_view language);

// -1 for no digits, or too many.
std::int64_t value_of(std::string_view digits);

// The digits of a whole number, which may be grouped in threes by `separator`.
std::string read_grouped(Scanner& s, std::string_view separator);

// The last word before `s`, in lower case, if no more than a space or two lies between them.
std::string word_before(const Scanner& s);

// The word after `s` and a space.
std::string_view word_after(Scanner s);

// A hyphen is a minus only at the start of a word.
bool eat_minus(Scanner& s);

// Whether what `s` has passed is whole, unlike the 3 of "3D" and the 16 of "16:9".
bool ends_token(const Scanner& s);

// Takes off a name or a number that was not read, so that no part of it is read alone. Or else one character.
void skip_token(std::string_view& text);

}  // namespace kinevox
