#include "server/http/failure.h"

#include <nlohmann/json.hpp>

namespace kinevox::http {
namespace {

constexpr const char* kRetryAfterSeconds = "5";

int status_of(const Error& error) {
  const bool names_a_field = !error.details().field.empty();  // Then another request can succeed.
  switch (error.code()) {
    case ErrorCode::invalid_request:
      return 400;
    case ErrorCode::model_not_found:
    case ErrorCode::not_found:
      return 404;
    case ErrorCode::conflict:
    case ErrorCode::cancelled:
      return 409;
    case ErrorCode::too_large:
      return 413;
    case ErrorCode::busy:
      return 429;
    case ErrorCode::bad_model:
      return names_a_field ? 422 : 500;
    case ErrorCode::unavailable:
    case ErrorCode::out_of_memory:
      return names_a_field ? 422 : 503;
    case ErrorCode::download_failed:
      return 502;
    case ErrorCode::disk_full:
      return 507;
    case ErrorCode::io:
    case ErrorCode::generation_failed:
    case ErrorCode::internal:
      break;
  }
  return 500;
}

const char* type_of(int status) {
  if (status == 429) return "rate_limit_error";
  return status < 500 ? "invalid_request_error" : "server_error";
}

}  // namespace

StatusError as_status_error(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const StatusError*>(&exception)) return *error;
  const Error error = as_error(exception);
  return {status_of(error), std::string(to_string(error.code())), error.details()};
}

nlohmann::ordered_json failure_json(const std::exception& exception) {
  const StatusError error = as_status_error(exception);
  const std::string& field = error.details().field;
  return {{"message", error.what()},
          {"type", type_of(error.status())},
          {"param", field.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(field)},
          {"code", error.name()}};
}

std::string failure_message(const std::exception& exception) {
  const nlohmann::ordered_json message = {{"type", "error"}, {"error", failure_json(exception)}};
  return std::get<std::string>(Response::json(message).content);
}

Response failure_response(const std::exception& exception) {
  const StatusError error = as_status_error(exception);
  const int status = error.status();
  Response response = Response::json(nlohmann::ordered_json{{"error", failure_json(error)}}, status);
  if (status == 429) response.headers.push_back({"Retry-After", kRetryAfterSeconds});
  // OpenAI's clients would send these twice more, and each try might be a whole generation.
  if (status == 409 || status == 500 || status == 507) response.headers.push_back({"x-should-retry", "false"});
  for (const auto& [name, value] : error.headers()) response = std::move(response).with_header(name, value);
  return response;
}

}  // namespace kinevox::http
