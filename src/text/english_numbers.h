// Readers of what English writes with digits. Each moves the scanner past what it reads; if it reads nothing, the
// scanner may be anywhere.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "text/number_words.h"

namespace kinevox {

// Tries all the others, and those for ordinals, fractions, versions and telephone numbers.
Reading read_english(Scanner& s);

Reading read_date(Scanner& s);    // 2024-03-15, 3/15/2024, March 15, 15 March
Reading read_time(Scanner& s);    // 9:30, 5pm, 9-11 a.m.
Reading read_years(Scanner& s);   // 1984, 1939-45, the 1990s
Reading read_amount(Scanner& s);  // -3.5, 1,200, 5%, $4.99, 10-15 km

struct UnitName {
  std::string_view one, many;
};

// The unit after a number, with the space before it. If there is none, the scanner stays.
std::optional<UnitName> read_unit(Scanner& s);

inline std::string cardinal(std::int64_t number) { return number_words(number, "en"); }
inline std::string ordinal(std::int64_t number) { return number_words(number, "en", "ordinal"); }

// The dash of a range.
inline bool eat_dash(Scanner& s) { return s.eat_any({"-", "–", " – ", "~"}); }

}  // namespace kinevox
