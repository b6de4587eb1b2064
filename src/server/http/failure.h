// What a client is told of an exception. Routes only throw; the listener answers with failure_response().
#pragma once

#include <exception>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <utility>

#include "base/error.h"
#include "server/http/response.h"

namespace kinevox::http {

// An Error for which HTTP, or a dialect, has a more exact status and code than its ErrorCode gives.
class StatusError : public Error {
 public:
  StatusError(int status, std::string name, Details details, Fields headers = {})
      : Error(std::move(details)), status_(status), name_(std::move(name)), headers_(std::move(headers)) {}

  int status() const { return status_; }
  const std::string& name() const { return name_; }  // The body's `code`.
  const Fields& headers() const { return headers_; }

 private:
  int status_;
  std::string name_;
  Fields headers_;
};

// With the status that suits its code. `bad_model`, `unavailable` and `out_of_memory` are a 422 if they name a field.
StatusError as_status_error(const std::exception& exception);

// OpenAI's {message, type, param, code}: the value of "error" in a body, an event or a WebSocket's message.
nlohmann::ordered_json failure_json(const std::exception& exception);

// The text {"type": "error", "error": …}, for an event stream or a WebSocket.
std::string failure_message(const std::exception& exception);

Response failure_response(const std::exception& exception);

}  // namespace kinevox::http
