// Marks that only look like the end of a sentence.
#pragma once

#include <string_view>

namespace kinevox {

// Whether a full stop after `text` belongs to its last word even before a capital: a title, an initial, "U.S", or the
// number of an item or of a German date. Missing a sentence's end costs less than a pause in the middle of a name.
bool ends_in_abbreviation(std::string_view text);

// Whether it does so unless a capital follows, as after "etc", "No" and "Jan".
bool may_end_in_abbreviation(std::string_view text);

// Whether a Japanese sentence goes on with `next` after a quotation that ends in `last`: 「はい。」と言った。
bool continues_quote(char32_t last, char32_t next);

}  // namespace kinevox
