// The small grammars that heads, queries and forms share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/wording.h"
#include "server/http/fields.h"

namespace kinevox::http {

Error bad_request(std::string cause, std::string remedy = "", std::string field = "");

// A limit in words, such as "64 KiB".
std::string describe_bytes(std::int64_t bytes);

// The start of a client's text, for an error's message.
std::string excerpt(std::string_view text);

std::string_view trim(std::string_view text);

// Takes off `text` all up to the first `separator`, or the whole if it has none. Gives that without the separator.
std::string_view take_until(std::string_view& text, char separator);

// Digits alone. A number too large for the type gives the largest.
std::optional<std::int64_t> parse_count(std::string_view digits, int base = 10);

bool is_token(std::string_view text);
bool is_utf8(std::string_view text);

// Refuses text that is not UTF-8, or has a NUL. `what` starts the sentence.
void check_text(std::string_view text, std::string_view what);

std::string percent_decode(std::string_view text, std::string_view what);
std::string percent_encode(std::string_view text, bool (*keep)(unsigned char));

// A query, or a urlencoded form.
Fields parse_pairs(std::string_view text, std::size_t max_count, std::string_view what);

// Lines of "Name: value", up to an empty one. Names are put in lower case, and a repeat is joined with a comma.
Fields parse_headers(std::string_view text);

std::optional<std::string> find_field(const Fields& fields, std::string_view name);

// Whether a header such as "keep-alive, Upgrade" has `token`, which is in lower case.
bool lists(const std::optional<std::string>& header, std::string_view token);

// Of a header such as `form-data; name="voice"`, the first word in lower case, and a parameter.
std::string first_word(std::string_view header);
std::optional<std::string> header_parameter(const std::string& header, const std::string& name);

}  // namespace kinevox::http
