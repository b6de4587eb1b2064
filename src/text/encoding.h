// Text as people save it, turned into clean UTF-8. This is the target kinevox_text_encoding, which loads no library.
#pragma once

#include <string>
#include <string_view>

namespace kinevox {

// `bytes` in UTF-8 or UTF-16 of either order, with or without a byte-order mark, as UTF-8 with no such marks and with
// LF for CRLF and CR. Other encodings and binary data are an invalid_request on `field`, whose cause starts with
// `source`: a file's name, or words such as "Standard input".
std::string decode_text(std::string_view bytes, std::string_view source, std::string_view field);

}  // namespace kinevox
