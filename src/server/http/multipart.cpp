#include "server/http/multipart.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "server/http/request.h"
#include "server/http/syntax.h"

namespace kinevox::http {
namespace {

constexpr std::size_t kMaxBoundaryBytes = 70;
constexpr std::size_t kMaxPartHeadBytes = 8 << 10;

Error malformed(std::string_view problem) {
  return bad_request(fmt::format("The multipart form {}.", problem),
                     "Let the HTTP client write both the form and its Content-Type, as `curl -F` does.");
}

// Finds markers in a body of which it holds only the last piece.
class Scanner {
 public:
  explicit Scanner(Body& body) : body_(body) {}

  bool next_is(std::string_view text) {
    while (pending_.size() < text.size()) read_more();
    return pending_.starts_with(text);
  }

  // Gives `take` all that comes before the marker, and goes on after it.
  void scan_to(std::string_view marker, const std::function<void(std::string_view)>& take) {
    std::size_t at = 0;
    while ((at = pending_.find(marker)) == std::string::npos) {
      const std::size_t safe = pending_.size() - std::min(pending_.size(), marker.size() - 1);
      take(std::string_view(pending_).substr(0, safe));
      pending_.erase(0, safe);
      read_more();
    }
    take(std::string_view(pending_).substr(0, at));
    pending_.erase(0, at + marker.size());
  }

 private:
  void read_more() {
    const std::string_view bytes = body_.read();
    if (bytes.empty()) throw malformed("ends before its last boundary");
    pending_ += bytes;
  }

  Body& body_;
  std::string pending_ = "\r\n";  // So that the first boundary starts as the others do.
};

struct Part {
  std::string name;
  std::optional<std::string> filename;
  std::string content_type;
};

Part read_part_head(Scanner& scanner) {
  std::string text;
  scanner.scan_to("\r\n\r\n", [&](std::string_view bytes) {
    if (text.size() + bytes.size() > kMaxPartHeadBytes) throw malformed("has a part whose headers do not end");
    text += bytes;
  });
  check_text(text, "A header in the form");
  const std::string_view lines = trim(text);
  if (!lines.starts_with("\r\n")) throw malformed("has a boundary that no headers follow");
  const Fields headers = parse_headers(lines.substr(2));
  const std::string disposition = find_field(headers, "content-disposition").value_or("");
  const std::optional<std::string> name = header_parameter(disposition, "name");
  if (!name) throw malformed("has a part with no name");
  return {*name, header_parameter(disposition, "filename"), find_field(headers, "content-type").value_or("")};
}

}  // namespace

Form read_multipart(Body& body, const std::string& content_type, const std::filesystem::path& spool_folder) {
  const std::string boundary = header_parameter(content_type, "boundary").value_or("");
  if (boundary.empty() || boundary.size() > kMaxBoundaryBytes) throw malformed("has no boundary of 1 to 70 bytes");
  const std::string delimiter = "\r\n--" + boundary;

  Form form;
  Scanner scanner(body);
  std::int64_t text_bytes = 0;
  scanner.scan_to(delimiter, [](std::string_view) {});
  for (std::size_t parts = 0; !scanner.next_is("--"); ++parts) {
    const Part part = read_part_head(scanner);
    if (part.filename ? parts - form.fields.size() == kMaxFormFiles : form.fields.size() == kMaxFormFields) {
      throw bad_request(fmt::format("The form has more than {} fields or {} files.", kMaxFormFields, kMaxFormFiles));
    }
    if (part.filename) {
      SpooledFile content(spool_folder);
      scanner.scan_to(delimiter, [&](std::string_view bytes) { content.append(bytes); });
      if (part.filename->empty() && content.size() == 0) continue;  // A browser's file input with nothing chosen.
      form.files.push_back({part.name, *part.filename, part.content_type, std::move(content)});
    } else {
      std::string value;
      scanner.scan_to(delimiter, [&](std::string_view bytes) {
        text_bytes += std::ssize(bytes);
        if (text_bytes > kMaxTextBodyBytes) {
          throw Error({.code = ErrorCode::too_large,
                       .field = part.name,
                       .cause = fmt::format("The form has more than {} of text.", describe_bytes(kMaxTextBodyBytes)),
                       .remedy = "Give a file's part a filename."});
        }
        value += bytes;
      });
      if (!is_utf8(value) || value.find('\0') != std::string::npos) {
        throw bad_request(fmt::format("The form's field '{}' has bytes that are not text.", excerpt(part.name)),
                          "Send UTF-8 or, if it is a file, give its part a filename.", part.name);
      }
      form.fields.push_back({part.name, std::move(value)});
    }
  }
  while (!body.read().empty()) continue;
  return form;
}

}  // namespace kinevox::http
