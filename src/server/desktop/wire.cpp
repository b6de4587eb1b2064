#include "server/desktop/wire.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "request/checks.h"
#include "request/cloud.h"

namespace kinevox::desktop {
namespace {

constexpr std::size_t kLongestList = 100;
constexpr const char* kSpace = " \t\n\v\f\r";

http::StatusError in_its_terms(const http::StatusError& error) {
  if (error.name() == "invalid_api_key") return failure(401, "", "Unauthorized");
  if (error.details().field == kCloudCreditField) return {402, "LTX_INSUFFICIENT_FUNDS", error.details()};
  if (error.details().field == kCloudKeyField) return {error.status() == 400 ? 400 : 401, "", error.details()};
  if (error.code() == ErrorCode::model_not_found) return {409, "", error.details()};
  return error;
}

}  // namespace

http::Operation operation(const char* method, const std::string& path, const char* query_parameter) {
  http::Operation declared{.method = method,
                           .path = path,
                           .id = fmt::format("{} {}", method, path),
                           .summary = "An operation of LTX Desktop's backend",
                           .responses = {{200}}};
  if (query_parameter != nullptr) declared.parameters = {{query_parameter}};
  return declared;
}

http::StatusError failure(int status, std::string code, std::string cause, std::string remedy) {
  return {status,
          std::move(code),
          {.code = ErrorCode::invalid_request, .cause = std::move(cause), .remedy = std::move(remedy)}};
}

std::optional<http::Response> answer_failure(const std::vector<std::string>& segments,
                                             const std::exception& exception) {
  if (!segments.empty() && segments.front() == "v1") return std::nullopt;
  const http::StatusError error = in_its_terms(http::as_status_error(exception));
  const std::string& name = error.name();
  const bool its_own = !name.empty() && name.front() >= 'A' && name.front() <= 'Z';  // Ours are in lower case.
  const Json body = {{"code", its_own ? name : fmt::format("HTTP_{}", error.status())}, {"message", error.what()}};
  http::Response response = http::Response::json(body, error.status());
  response.headers.insert(response.headers.end(), error.headers().begin(), error.headers().end());
  return response;
}

std::optional<std::string> one_of(Fields& fields, const char* name, std::span<const std::string_view> words) {
  std::optional<std::string> word = fields.get<std::string>(name);
  if (!word || std::ranges::count(words, *word) > 0) return word;
  throw refusal(name, fmt::format("'{}' has a value that is not known.", name),
                fmt::format("Use one of {}.", fmt::join(words, ", ")));
}

std::optional<double> number_in(Fields& fields, const char* name, double low, double high) {
  const std::optional<double> number = fields.get<double>(name);
  check_range(name, number, low, high, fmt::format(" as '{}'", name));
  return number;
}

std::optional<std::string> text_of(Fields& fields, const char* name) {
  const std::string text = fields.get<std::string>(name).value_or("");
  if (is_blank(text)) return std::nullopt;
  const std::size_t first = text.find_first_not_of(kSpace);
  return text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

std::string required_prompt(Fields& fields) {
  if (std::optional<std::string> prompt = text_of(fields, "prompt")) return *std::move(prompt);
  throw refusal("prompt", "There is no prompt.", "Describe what to make.");
}

std::vector<std::string> strings_of(Fields& fields, const char* name) {
  std::vector<std::string> strings;
  for (Fields& item : fields.items(name, kLongestList)) strings.push_back(item.require<std::string>(name));
  return strings;
}

}  // namespace kinevox::desktop
