// One HTTP request and its response, over libcurl. It holds no policy: use HttpClient.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "hub/settings.h"

namespace kinevox {

struct HttpResponse {
  enum class Failure { none, unreachable, certificate, broken };

  // Empty if it is absent. `name` is in lower case.
  std::string header(const std::string& name) const;

  bool succeeded() const { return status / 100 == 2; }
  bool redirects() const { return status / 100 == 3 && !location.empty(); }

  std::string origin;  // Who was asked.
  long status = 0;
  std::map<std::string, std::string> headers;
  std::string location;  // Of a redirect, made absolute.
  std::string text;      // The start of the body, unless that of a success.
  Failure failure = Failure::none;
  std::string reason;  // For the failure.
};

struct HttpRequest {
  std::string url;
  bool head = false;
  std::vector<std::string> headers;
  std::string method;  // POST or PUT, with `body`. Such a request is never sent twice.
  std::string_view body;
  int patience = 0;  // Seconds without a byte, in the place of the hub's limits.
  // Takes each piece of the body of a success. Without it, such a body is not read.
  std::function<void(const HttpResponse&, std::string_view)> receive;
};

// Keeps connections open between requests.
class Connection {
 public:
  explicit Connection(const HubSettings& settings);
  ~Connection();

  HttpResponse exchange(const HttpRequest& request, const std::stop_token& stop);

 private:
  struct Handles;

  const HubSettings& settings_;
  std::unique_ptr<Handles> handles_;
};

// "https://host", with the port if it is not the usual one. Nothing unless `url` is an HTTP or HTTPS one.
std::optional<std::string> origin_of(const std::string& url);

// The whole number at the start of `text`, if there is one and it is not negative.
std::optional<std::int64_t> leading_number(std::string_view text);

}  // namespace kinevox
