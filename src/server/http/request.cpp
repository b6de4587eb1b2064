#include "server/http/request.h"

#include <algorithm>
#include <stdexcept>

#include "server/http/body.h"
#include "server/http/failure.h"
#include "server/http/head.h"
#include "server/http/multipart.h"
#include "server/http/routes.h"
#include "server/http/syntax.h"

namespace kinevox::http {

const std::string& Request::method() const { return parts_.head.method; }

const std::string& Request::parameter(std::string_view name) const {
  const auto found = std::ranges::find(parts_.parameters, name, &Field::name);
  if (found == parts_.parameters.end()) throw std::logic_error("The route has no parameter " + std::string(name));
  return found->value;
}

const Fields& Request::query() const { return parts_.head.query; }

std::optional<std::string> Request::query(std::string_view name) const { return find_field(query(), name); }

std::optional<std::string> Request::header(std::string_view name) const { return parts_.head.header(lower_case(name)); }

std::string Request::media_type() const { return first_word(header("content-type").value_or("")); }

bool Request::has_body() const { return parts_.head.has_body(); }

bool Request::has_form() const {
  if (media_type() != kUrlEncoded) return media_type() == kMultipart;
  const std::string_view start = parts_.body.peek();
  return !start.substr(std::min(start.find_first_not_of(" \t\r\n"), start.size())).starts_with('{');
}

Form Request::form() const {
  if (media_type() == kMultipart) return read_multipart(parts_.body, *header("content-type"), parts_.spool_folder);
  if (media_type() != kUrlEncoded) {
    throw StatusError(415, "unsupported_media_type",
                      {.code = ErrorCode::invalid_request,
                       .cause = "The body is not a form.",
                       .remedy = "Send multipart/form-data, as `curl -F` does."});
  }
  parts_.body.limit(kMaxTextBodyBytes);
  std::string text;
  for (std::string_view bytes; !(bytes = parts_.body.read()).empty();) text += bytes;
  return {.fields = parse_pairs(text, kMaxFormFields, "The form")};
}

SpooledFile Request::file() const {
  SpooledFile file(parts_.spool_folder);
  for (std::string_view bytes; !(bytes = parts_.body.read()).empty();) file.append(bytes);
  return file;
}

}  // namespace kinevox::http
