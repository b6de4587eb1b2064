// The one way out to the network, and its policy:
// - A token goes only to its endpoint's own scheme, host and port. Redirects are few, and never from HTTPS to HTTP.
// - What may pass (a broken connection, a busy server, a rate limit) is retried, and a download goes on where it broke.
// - Messages name only a URL's origin, since the rest may hold a signature or a password.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "hub/events.h"
#include "hub/exchange.h"
#include "hub/settings.h"

namespace kinevox {

// Where a download's bytes go.
struct Destination {
  std::int64_t have = 0;  // Bytes that are there already.
  std::function<void(std::string_view)> append;
  std::function<void()> clear;  // The server is sending the file from its start.
};

// A key, and an address on the only origin that may see it.
struct Bearer {
  std::string endpoint;
  std::string key;
};

class HttpClient {
 public:
  HttpClient(const HubSettings& settings, const HubEvents& events) : settings_(settings), events_(events) {}

  const HubSettings& settings() const { return settings_; }

  // `path` is unescaped. An endpoint that is not an address is an Error.
  std::string on_hub(std::string_view path) const;
  std::string on_github(std::string_view path) const;

  // The headers that describe a file, which are those of the redirect if the hub sends the caller on to its storage.
  HttpResponse head(const std::string& url);

  // The same request by GET, for the sake of a refusal's text.
  HttpResponse peek(const std::string& url);

  // A small document of the media type `accept`. The response's text is the whole body.
  HttpResponse get(const std::string& url, std::string_view accept);

  // Fetches what `destination` lacks of `size` bytes. The response is a refusal or else a success, and then all is
  // there.
  HttpResponse download(const std::string& url, std::int64_t size, Destination destination);

  // For a service other than the hub, whose tokens it never carries. Nothing is retried, and a failure is in the
  // response. Only a GET follows redirects.
  HttpResponse send(HttpRequest request, const Bearer& bearer);

 private:
  HttpResponse follow(const std::string& url, HttpRequest request, const Bearer* bearer = nullptr);

  // Repeats `attempt` while it fails in a way that may pass. `advanced` says whether the last one got any further.
  HttpResponse retry(const std::function<HttpResponse()>& attempt, const std::function<bool()>& advanced = {});

  const HubSettings& settings_;
  const HubEvents& events_;
  std::unique_ptr<Connection> connection_;  // Made by the first request.
  bool answered_ = false;
};

// Whether an address that `response` gives is HTTP or HTTPS, and no less secure than its own.
bool may_follow(const HttpResponse& response, const std::string& url);

// Whether a failure or a refusal is of a kind that a later try may not meet.
bool may_pass(const HttpResponse& response);

// The seconds that a 429 or 503 asks us to wait, or 0 if it does not say.
std::int64_t requested_wait(const HttpResponse& response);

}  // namespace kinevox
