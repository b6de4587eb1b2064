#include "server/http/head.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/http/failure.h"
#include "server/http/syntax.h"

namespace kinevox::http {
namespace {

constexpr std::size_t kMaxQueryFields = 64;
constexpr char kTlsHandshake = 0x16;

Error not_http() {
  return bad_request("This is not an HTTP/1.1 request.", "Use http://, not https://, and percent-encode the address.");
}

void parse_target(std::string_view target, Head& head) {
  if (!target.starts_with('/') || std::ranges::any_of(target, [](unsigned char c) { return c <= ' ' || c == 0x7f; })) {
    throw not_http();
  }
  for (std::string_view path = take_until(target, '?'); !path.empty();) {
    const std::size_t end = std::min(path.find('/', 1), path.size());
    head.segments.push_back(percent_decode(path.substr(1, end - 1), "The path"));
    path.remove_prefix(end);
  }
  for (Field& field : parse_pairs(target, kMaxQueryFields, "The query")) {
    if (field.name == "api_key" && (head.method == "GET" || head.method == "HEAD")) {
      head.query_key = std::move(field.value);
    } else {
      head.query.push_back(std::move(field));
    }
  }
}

void parse_framing(Head& head) {
  const std::optional<std::string> length = head.header("content-length");
  if (const auto coding = head.header("transfer-encoding")) {
    if (length || head.http_1_0 || lower_case(*coding) != "chunked") {
      throw bad_request("The body's length is ambiguous.",
                        "Send either Content-Length or, in HTTP/1.1, Transfer-Encoding: chunked.");
    }
    head.chunked = true;
  } else if (length) {
    const std::optional<std::int64_t> count = parse_count(*length);
    if (!count) throw bad_request("Content-Length is not one whole number.");
    head.content_length = *count;
  }
}

}  // namespace

std::optional<std::string> Head::header(std::string_view lower_case_name) const {
  return find_field(headers, lower_case_name);
}

std::size_t head_size(std::string_view bytes, std::size_t seen) {
  if (bytes.starts_with(kTlsHandshake)) return 1;
  const std::string_view allowed = bytes.substr(0, kMaxHeadBytes);
  for (std::size_t at = allowed.find('\n', seen); at != std::string_view::npos; at = allowed.find('\n', at + 1)) {
    const std::string_view before = allowed.substr(0, at);
    if (before.ends_with("\n\r") || before.ends_with('\n')) return at + 1;
  }
  return bytes.size() > kMaxHeadBytes ? kMaxHeadBytes + 1 : 0;
}

Head parse_head(std::string_view text) {
  if (text.size() > kMaxHeadBytes) {
    throw StatusError(
        text.find('\n') == std::string_view::npos ? 414 : 431, "too_large",
        {.code = ErrorCode::too_large,
         .cause = fmt::format("The address and headers are longer than {}.", describe_bytes(kMaxHeadBytes)),
         .remedy = "Send long text in a body."});
  }
  if (text.starts_with("\r\n")) text.remove_prefix(2);  // Some clients end the last request's body with one.
  std::string_view line = take_until(text, '\n');
  if (line.ends_with('\r')) line.remove_suffix(1);

  Head head;
  head.method = take_until(line, ' ');
  const std::string_view target = take_until(line, ' ');
  if (!is_token(head.method) || (line != "HTTP/1.1" && line != "HTTP/1.0")) throw not_http();
  head.http_1_0 = line == "HTTP/1.0";
  parse_target(target, head);
  head.headers = parse_headers(text);
  head.keep_alive = !head.http_1_0 && !lists(head.header("connection"), "close");
  parse_framing(head);
  return head;
}

}  // namespace kinevox::http
