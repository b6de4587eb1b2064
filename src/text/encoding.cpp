#include "text/encoding.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "text/utf16_guess.h"
#include "text/utf8.h"

namespace kinevox {
namespace {

constexpr char32_t kByteOrderMark = 0xFEFF;
constexpr char32_t kDosEndOfFile = 0x1A;

// Takes the first code point off `bytes`.
char32_t take_utf16(std::string_view& bytes, std::endian order) {
  if (bytes.size() < 2) return kInvalidCodePoint;
  const char32_t first = utf16_unit(bytes, 0, order);
  bytes.remove_prefix(2);
  if (first < 0xD800 || first > 0xDFFF) return first;
  if (first > 0xDBFF || bytes.size() < 2) return kInvalidCodePoint;
  const char32_t second = utf16_unit(bytes, 0, order);
  bytes.remove_prefix(2);
  if (second < 0xDC00 || second > 0xDFFF) return kInvalidCodePoint;
  return 0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00);
}

struct Decoded {
  std::string text;               // Up to the fault, if there is one.
  std::optional<char32_t> fault;  // A control character or kInvalidCodePoint.
};

// As UTF-8 if there is no `utf16` order.
Decoded decode(std::string_view bytes, std::optional<std::endian> utf16) {
  Decoded result;
  result.text.reserve(bytes.size());
  for (char32_t previous = 0; !bytes.empty();) {
    const char32_t c = utf16 ? take_utf16(bytes, *utf16) : take_utf8(bytes);
    if (c == kDosEndOfFile && bytes.empty()) break;
    if (c == kInvalidCodePoint || is_binary(c)) return {std::move(result.text), c};
    if (c != kByteOrderMark && (c != '\n' || previous != '\r')) append_utf8(result.text, c == '\r' ? '\n' : c);
    previous = c;
  }
  return result;
}

std::optional<std::endian> marked_utf16_order(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return std::endian::little;
  if (bytes.starts_with("\xFE\xFF")) return std::endian::big;
  return std::nullopt;
}

}  // namespace

std::string decode_text(std::string_view bytes, std::string_view source, std::string_view field) {
  const auto refusal = [&](std::string_view problem, std::string remedy) {
    return Error({.code = ErrorCode::invalid_request,
                  .field = std::string(field),
                  .cause = fmt::format("{} {}.", source, problem),
                  .remedy = std::move(remedy)});
  };
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) {
    throw refusal("is in UTF-32", "Save it as UTF-8.");
  }

  const std::optional<std::endian> marked = marked_utf16_order(bytes);
  Decoded decoded = decode(bytes, marked);
  if (!decoded.fault) return std::move(decoded.text);
  if (const auto guessed = marked ? std::nullopt : guess_utf16_order(bytes)) {
    if (Decoded wide = decode(bytes, guessed); !wide.fault) return std::move(wide.text);
  }

  const auto line = std::ranges::count(decoded.text, '\n') + 1;
  if (*decoded.fault != kInvalidCodePoint) {
    throw refusal(fmt::format("is not plain text: line {} has the control character U+{:04X}", line,
                              static_cast<unsigned>(*decoded.fault)),
                  "Give plain text in UTF-8 or UTF-16.");
  }
  if (marked) throw refusal(fmt::format("is UTF-16 that is damaged or cut short in line {}", line), "Save it again.");
  if (bytes.find('\0') != std::string_view::npos) {
    throw refusal("is not plain text: it holds binary data", "Give plain text in UTF-8 or UTF-16.");
  }
  throw refusal(fmt::format("is neither UTF-8 nor UTF-16 (see line {})", line),
                "Save it as UTF-8, or convert it, for example with `iconv -f WINDOWS-1252 -t UTF-8`.");
}

}  // namespace kinevox
