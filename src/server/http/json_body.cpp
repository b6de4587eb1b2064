#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "server/http/body.h"
#include "server/http/request.h"
#include "server/http/syntax.h"

namespace kinevox::http {
namespace {

// Follows JSON's punctuation as it arrives, so that text past a limit is refused before it is all here, or parsed.
class Survey {
 public:
  void add(std::string_view text) {
    for (const char c : text) {
      if (c == '\0') throw bad_request("The body is not JSON: it has a NUL.", "Send JSON in UTF-8.");
      if (escaped_) {
        escaped_ = false;
      } else if (c == '"') {
        in_string_ = !in_string_;
      } else if (in_string_) {
        escaped_ = c == '\\';
      } else {
        add_punctuation(c);
      }
    }
  }

  std::size_t members() const { return members_; }

 private:
  void add_punctuation(char c) {
    const bool opens = c == '{' || c == '[';
    if (c == ':') ++members_;
    if (c == '}' || c == ']') --depth_;
    if (opens && ++depth_ > kMaxJsonDepth) {
      throw bad_request(fmt::format("The JSON is nested more than {} deep.", kMaxJsonDepth));
    }
    if ((opens || c == ',') && ++values_ > kMaxJsonValues) {
      throw Error({.code = ErrorCode::too_large,
                   .cause = fmt::format("The JSON has more than {} values.", kMaxJsonValues),
                   .remedy = "Send less."});
    }
  }

  bool in_string_ = false;
  bool escaped_ = false;
  int depth_ = 0;
  int values_ = 1;
  std::size_t members_ = 0;
};

std::size_t count_members(const nlohmann::json& value) {
  if (!value.is_structured()) return 0;
  std::size_t count = value.is_object() ? value.size() : 0;
  for (const nlohmann::json& item : value) count += count_members(item);
  return count;
}

// The library's own messages quote the client's text, at any length.
nlohmann::json parse(const std::string& text) {
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::parse_error& error) {
    if (text.empty()) throw bad_request("The request has no body.", "Send JSON.");
    throw bad_request(error.byte > text.size()
                          ? "The body is not JSON: it ends too soon."
                          : fmt::format("The body is not JSON in UTF-8: byte {} is unexpected.", error.byte),
                      "Check its quotes, commas and escapes.");
  } catch (const nlohmann::json::out_of_range&) {
    throw bad_request("The JSON has a number that is too large to read.");
  }
}

}  // namespace

nlohmann::json Request::json() const {
  parts_.body.limit(kMaxTextBodyBytes);
  std::string text;
  Survey survey;
  for (std::string_view bytes; !(bytes = parts_.body.read()).empty();) {
    survey.add(bytes);
    text += bytes;
  }
  nlohmann::json value = parse(text);
  if (count_members(value) != survey.members()) {
    throw bad_request("The JSON has an object with the same name twice.", "Give each field once.");
  }
  return value;
}

}  // namespace kinevox::http
