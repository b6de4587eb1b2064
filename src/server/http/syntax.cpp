#include "server/http/syntax.h"

#include <Poco/Ascii.h>
#include <Poco/Net/MessageHeader.h>
#include <Poco/URI.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "text/utf8.h"

namespace kinevox::http {
namespace {

constexpr std::size_t kMaxHeaders = 128;
constexpr std::size_t kMaxParameterBytes = 2048;  // Poco's time is quadratic in the number of parameters.
constexpr std::size_t kExcerptBytes = 80;

bool is_control(unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; }

std::string decode_pair_part(std::string_view text, std::string_view what) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return percent_decode(spaced, what);
}

}  // namespace

Error bad_request(std::string cause, std::string remedy, std::string field) {
  return Error({.code = ErrorCode::invalid_request,
                .field = std::move(field),
                .cause = std::move(cause),
                .remedy = std::move(remedy)});
}

std::string describe_bytes(std::int64_t bytes) {
  for (const auto& [shift, unit] : {std::pair{30, "GiB"}, {20, "MiB"}, {10, "KiB"}}) {
    if (bytes > 0 && bytes % (std::int64_t{1} << shift) == 0) return fmt::format("{} {}", bytes >> shift, unit);
  }
  return fmt::format("{} bytes", bytes);
}

std::string excerpt(std::string_view text) {
  return std::string(text.substr(0, kExcerptBytes)) + (text.size() > kExcerptBytes ? "…" : "");
}

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::optional<std::int64_t> parse_count(std::string_view digits, int base) {
  if (digits.empty() || digits.starts_with('-')) return std::nullopt;
  std::int64_t count = std::numeric_limits<std::int64_t>::max();  // from_chars leaves it so on overflow.
  const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), count, base).ptr;
  if (end != digits.data() + digits.size()) return std::nullopt;
  return count;
}

bool is_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return Poco::Ascii::isAlphaNumeric(c) || std::string_view("!#$%&'*+-.^_`|~").find(c) != std::string_view::npos;
  });
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (take_utf8(text) == kInvalidCodePoint) return false;
  }
  return true;
}

void check_text(std::string_view text, std::string_view what) {
  if (is_utf8(text) && text.find('\0') == std::string_view::npos) return;
  throw bad_request(fmt::format("{} has bytes that are not text.", what), "Send UTF-8, with no NUL.");
}

std::string percent_decode(std::string_view text, std::string_view what) {
  std::string decoded;
  try {
    Poco::URI::decode(std::string(text), decoded);
  } catch (const Poco::URISyntaxException&) {
    throw bad_request(fmt::format("{} has a % that two hex digits do not follow.", what), "Write % itself as %25.");
  }
  check_text(decoded, what);
  return decoded;
}

std::string percent_encode(std::string_view text, bool (*keep)(unsigned char)) {
  std::string encoded;
  for (const unsigned char c : text) encoded += keep(c) ? std::string(1, c) : fmt::format("%{:02X}", c);
  return encoded;
}

Fields parse_pairs(std::string_view text, std::size_t max_count, std::string_view what) {
  Fields pairs;
  while (!text.empty()) {
    std::string_view pair = take_until(text, '&');
    if (pair.empty()) continue;
    if (pairs.size() == max_count) throw bad_request(fmt::format("{} has more than {} fields.", what, max_count));
    std::string name = decode_pair_part(take_until(pair, '='), what);
    pairs.push_back({std::move(name), decode_pair_part(pair, what)});
  }
  return pairs;
}

Fields parse_headers(std::string_view text) {
  Fields headers;
  for (std::size_t count = 0;; ++count) {
    std::string_view line = take_until(text, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty()) return headers;
    if (count == kMaxHeaders) throw bad_request(fmt::format("The request has more than {} headers.", kMaxHeaders));
    const bool has_colon = line.find(':') != std::string_view::npos;
    std::string name = lower_case(take_until(line, ':'));
    if (!has_colon || !is_token(name) || std::ranges::any_of(line, is_control)) {
      throw bad_request("A header is malformed.", "Write each as `Name: value` on one line.");
    }
    const auto earlier = std::ranges::find(headers, name, &Field::name);
    if (earlier == headers.end()) {
      headers.push_back({std::move(name), std::string(trim(line))});
    } else {
      earlier->value.append(", ").append(trim(line));
    }
  }
}

std::optional<std::string> find_field(const Fields& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? std::nullopt : std::optional(found->value);
}

bool lists(const std::optional<std::string>& header, std::string_view token) {
  const std::string lower = lower_case(header.value_or(""));
  for (std::string_view rest = lower; !rest.empty();) {
    if (trim(take_until(rest, ',')) == token) return true;
  }
  return false;
}

std::string first_word(std::string_view header) { return lower_case(trim(take_until(header, ';'))); }

std::optional<std::string> header_parameter(const std::string& header, const std::string& name) {
  if (header.size() > kMaxParameterBytes) {
    throw bad_request(
        fmt::format("A Content-Type or Content-Disposition is longer than {}.", describe_bytes(kMaxParameterBytes)));
  }
  std::string word;
  Poco::Net::NameValueCollection parameters;
  Poco::Net::MessageHeader::splitParameters(header, word, parameters);
  return parameters.has(name) ? std::optional(parameters.get(name)) : std::nullopt;
}

}  // namespace kinevox::http
