// What all of this dialect's routes share: declaring them, reading a body, and its errors.
#pragma once

#include <functional>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "request/fields.h"
#include "server/http/failure.h"
#include "server/http/routes.h"

namespace kinevox::desktop {

using Json = nlohmann::ordered_json;

// The application describes these routes itself, so they are added after ours have been described.
http::Operation operation(const char* method, const std::string& path, const char* query_parameter = nullptr);

inline void serve(http::Routes& routes, http::Operation operation, std::function<Json(const http::Request&)> answer) {
  routes.add(std::move(operation), [answer = std::move(answer)](const http::Request& request) {
    return http::Response::json(answer(request));
  });
}

// With no `code`, the body's is HTTP_ and the status.
http::StatusError failure(int status, std::string code, std::string cause, std::string remedy = "");

// For what the contract has and Kinevox does not.
inline http::StatusError not_offered(std::string cause, std::string remedy) {
  return failure(501, "NOT_OFFERED", std::move(cause), std::move(remedy));
}

// As http::Settings::failure: {code, message}, for all paths but those of our own API.
std::optional<http::Response> answer_failure(const std::vector<std::string>& segments, const std::exception& exception);

// Gives what `read` makes of a JSON body. Whatever is refused meanwhile is against the schema, and so a 422.
template <class Read>
auto read_body(const http::Request& request, const Read& read) {
  try {
    const nlohmann::json body = request.json();
    Fields fields(body);
    if constexpr (std::is_invocable_v<Read, Fields&>) {
      return read(fields);
    } else {
      return read(fields, body);
    }
  } catch (const http::StatusError&) {
    throw;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_request) throw;
    throw http::StatusError(422, "", error.details());
  }
}

// One of `words`, if the field is there.
std::optional<std::string> one_of(Fields& fields, const char* name, std::span<const std::string_view> words);

inline std::optional<std::string> one_of(Fields& fields, const char* name,
                                         std::initializer_list<std::string_view> words) {
  return one_of(fields, name, std::span(words.begin(), words.size()));
}

// A number from `low` to `high`, if the field is there.
std::optional<double> number_in(Fields& fields, const char* name, double low, double high);

// Trimmed. A blank one counts as absent.
std::optional<std::string> text_of(Fields& fields, const char* name);

// The same, for a prompt that must be there.
std::string required_prompt(Fields& fields);

std::vector<std::string> strings_of(Fields& fields, const char* name);

inline std::int64_t mebibytes(std::int64_t bytes) { return bytes >> 20; }

}  // namespace kinevox::desktop
