#include "server/http/send_file.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/platform.h"
#include "server/http/failure.h"
#include "server/http/syntax.h"

namespace kinevox::http {
namespace {

constexpr std::int64_t kPieceBytes = 256 << 10;

struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

// Nothing for a header that is malformed or has several ranges, which HTTP lets a server answer with the whole.
std::optional<Range> parse_range(std::string_view header, std::int64_t size) {
  if (lower_case(take_until(header, '=')) != "bytes" || header.find('-') == std::string_view::npos) return std::nullopt;
  const std::string_view before = trim(take_until(header, '-'));
  const std::optional<std::int64_t> first = parse_count(before), last = parse_count(header);
  if (before.empty() && last) return Range{size - std::min(*last, size), size};
  if (first && header.empty()) return Range{*first, size};
  if (first && last && *first <= *last) return Range{*first, std::min(*last, size - 1) + 1};
  return std::nullopt;
}

void send_range(const Descriptor& file, Range range, Reply& reply) {
  std::string piece(std::min(kPieceBytes, range.end - range.begin), '\0');
  while (range.begin < range.end) {
    const ssize_t count =
        ::pread(file.get(), piece.data(), std::min(kPieceBytes, range.end - range.begin), range.begin);
    if (count < 0) throw io_error("read", "the file that is being sent");
    if (count == 0) throw Error({.code = ErrorCode::io, .cause = "The file was cut short while it was being sent."});
    reply.write(std::string_view(piece).substr(0, count));
    range.begin += count;
  }
}

}  // namespace

void send_file(const Descriptor& file, Fields headers, const Head& request, Reply& reply) {
  struct stat status {};
  if (::fstat(file.get(), &status) != 0) throw io_error("read", "the file that is being sent");
  const std::int64_t size = status.st_size;
  const timespec modified = platform::modification_time(status);
  const std::string tag = fmt::format("\"{:x}-{:x}-{:x}\"", size, modified.tv_sec, modified.tv_nsec);
  headers.insert(headers.end(), {{"ETag", tag}, {"Accept-Ranges", "bytes"}});

  const bool reads = request.method == "GET" || request.method == "HEAD";
  const std::optional<std::string> cached = request.header("if-none-match");
  if (reads && (lists(cached, tag) || lists(cached, "w/" + tag) || cached == "*")) return reply.send(304, headers, "");

  std::optional<Range> part;
  if (request.method == "GET" && request.header("if-range").value_or(tag) == tag) {
    part = parse_range(request.header("range").value_or(""), size);
  }
  if (part && part->begin >= part->end) {
    throw StatusError(416, "range_not_satisfiable",
                      {.code = ErrorCode::invalid_request,
                       .cause = fmt::format("The range holds none of the file's {} bytes.", size)},
                      {{"Content-Range", fmt::format("bytes */{}", size)}});
  }
  if (part) headers.push_back({"Content-Range", fmt::format("bytes {}-{}/{}", part->begin, part->end - 1, size)});
  const Range range = part.value_or(Range{0, size});
  reply.begin(part ? 206 : 200, headers, range.end - range.begin);
  if (reply.wants_body()) send_range(file, range, reply);
  reply.end();
}

}  // namespace kinevox::http
