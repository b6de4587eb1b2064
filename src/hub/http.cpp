#include "hub/http.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/error.h"
#include "hub/stop.h"

namespace kinevox {
namespace {

using Failure = HttpResponse::Failure;

constexpr int kMostRedirects = 10;
constexpr int kRetries = 5;
constexpr std::size_t kLargestDocument = std::size_t{4} << 20;
constexpr std::int64_t kLongestWait = 310;                     // The hub counts requests in windows of five minutes.
constexpr std::int64_t kLongestRange = std::int64_t{1} << 30;  // Its storage refuses to send a huge file in one.

Error failed(std::string cause, std::string remedy) {
  return Error({.code = ErrorCode::download_failed, .cause = std::move(cause), .remedy = std::move(remedy)});
}

Error network_error(const HttpResponse& response) {
  if (response.failure == Failure::certificate) {
    return failed(fmt::format("Cannot verify the certificate of {} ({}).", response.origin, response.reason),
                  "If your network has a certificate authority of its own, set SSL_CERT_FILE to its file.");
  }
  if (response.status == 0) {
    return failed(
        fmt::format("Cannot reach {} ({}).", response.origin, response.reason),
        "Check the network and any proxy or mirror (HF_ENDPOINT), or use a model that `kinevox list` shows as ready.");
  }
  return failed(fmt::format("The download from {} keeps breaking off ({}).", response.origin, response.reason),
                "Run the command again to go on from where it stopped.");
}

Error wrong_bytes(const HttpResponse& response) {
  return failed(fmt::format("{} sent other bytes than were asked for.", response.origin),
                "Check any proxy or mirror on the way, and try again.");
}

std::string escape(std::string_view path) {
  std::string escaped;
  for (const unsigned char c : path) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '-' && c <= '9') || c == '_';
    escaped += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return escaped;
}

std::string address(const std::string& endpoint, std::string_view variable, std::string_view path) {
  std::string url = fmt::format("{}/{}", endpoint, escape(path));
  if (origin_of(url)) return url;
  throw Error({.code = ErrorCode::invalid_request,
               .cause = fmt::format("{} is not an HTTP or HTTPS address.", variable),
               .remedy = "Set it to one, with its https://, or unset it."});
}

std::string token_for(const std::string& url, const HubSettings& settings) {
  const std::optional<std::string> origin = origin_of(url);
  if (origin == origin_of(settings.endpoint + "/")) return settings.token().value;
  return origin == origin_of(settings.github_endpoint + "/") ? settings.github_token : "";
}

std::string token_for(const std::string& url, const Bearer& bearer) {
  return origin_of(url) == origin_of(bearer.endpoint + "/") ? bearer.key : "";
}

std::optional<std::int64_t> number_after(std::string_view text, std::string_view key) {
  const std::size_t at = text.find(key);
  return at == std::string_view::npos ? std::nullopt : leading_number(text.substr(at + key.size()));
}

// Where in the file the body of a success starts.
std::int64_t body_offset(const HttpResponse& response, std::int64_t have, std::int64_t size) {
  if (response.status == 206) {
    const std::string range = response.header("content-range");
    if (number_after(range, "bytes ") == have && number_after(range, "/").value_or(size) == size) return have;
  } else if (leading_number(response.header("content-length")).value_or(size) == size) {
    return 0;
  }
  throw wrong_bytes(response);
}

}  // namespace

bool may_follow(const HttpResponse& response, const std::string& url) {
  const std::optional<std::string> next = origin_of(url);
  return next && (next->starts_with("https:") || !response.origin.starts_with("https:"));
}

bool may_pass(const HttpResponse& response) {
  if (response.failure != Failure::none) return response.failure != Failure::certificate;
  const long status = response.status;
  return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

std::int64_t requested_wait(const HttpResponse& response) {
  const std::string limit = response.header("ratelimit");  // Such as: "api";r=0;t=55
  auto seconds = number_after(limit, "r=") == 0 ? number_after(limit, "t=") : std::nullopt;
  if (!seconds) seconds = leading_number(response.header("retry-after"));
  return seconds ? std::min<std::int64_t>(*seconds, 1'000'000) + 1 : 0;
}

std::string HttpClient::on_hub(std::string_view path) const { return address(settings_.endpoint, "HF_ENDPOINT", path); }

std::string HttpClient::on_github(std::string_view path) const {
  return address(settings_.github_endpoint, "KINEVOX_GITHUB_ENDPOINT", path);
}

HttpResponse HttpClient::head(const std::string& url) {
  return retry([&] { return follow(url, {.head = true}); });
}

HttpResponse HttpClient::peek(const std::string& url) { return follow(url, {}); }

HttpResponse HttpClient::get(const std::string& url, std::string_view accept) {
  return retry([&] {
    std::string body;
    const auto receive = [&](const HttpResponse& response, std::string_view bytes) {
      if (body.append(bytes).size() > kLargestDocument) throw wrong_bytes(response);
    };
    HttpResponse response = follow(url, {.headers = {fmt::format("Accept: {}", accept)}, .receive = receive});
    if (response.succeeded()) response.text = std::move(body);
    return response;
  });
}

HttpResponse HttpClient::download(const std::string& url, std::int64_t size, Destination destination) {
  std::int64_t& have = destination.have;
  std::int64_t furthest = have;  // A server that ignores ranges and always breaks off must not keep us for ever.
  const auto advanced = [&] { return std::exchange(furthest, std::max(furthest, have)) < have; };

  const auto attempt = [&] {
    bool begun = false;
    const auto receive = [&](const HttpResponse& response, std::string_view bytes) {
      if (!std::exchange(begun, true) && body_offset(response, have, size) != have) {
        destination.clear();
        have = 0;
      }
      if (std::ssize(bytes) > size - have) throw wrong_bytes(response);
      destination.append(bytes);
      have += std::ssize(bytes);
    };
    const std::string range = fmt::format("Range: bytes={}-{}", have, have + std::min(size - have, kLongestRange) - 1);
    HttpResponse response = follow(url, {.headers = {range}, .receive = receive});
    const bool whole = response.status == 206 ? begun : have == size;
    if (response.succeeded() && response.failure == Failure::none && !whole) {
      response.failure = Failure::broken;
      response.reason = "it ended early";
    }
    return have == size ? HttpResponse{.status = 200} : response;
  };

  HttpResponse response{.status = 200};
  while (have < size && response.succeeded()) response = retry(attempt, advanced);
  return response;
}

HttpResponse HttpClient::send(HttpRequest request, const Bearer& bearer) {
  const std::string url = request.url;
  return follow(url, std::move(request), &bearer);
}

// Starts at `url` each time, since the signed addresses that the hub redirects to expire.
HttpResponse HttpClient::follow(const std::string& url, HttpRequest request, const Bearer* bearer) {
  if (!connection_) connection_ = std::make_unique<Connection>(settings_);
  request.url = url;
  request.headers.insert(request.headers.end(), {"Accept-Encoding: identity", "User-Agent: kinevox"});

  for (int hop = 0; hop <= kMostRedirects; ++hop) {
    HttpRequest sent = request;
    const std::string token = bearer != nullptr ? token_for(sent.url, *bearer) : token_for(sent.url, settings_);
    if (!token.empty()) sent.headers.push_back("Authorization: Bearer " + token);
    HttpResponse response = connection_->exchange(sent, events_.stop);
    answered_ = answered_ || response.status != 0;
    if (!response.redirects() || !request.method.empty()) return response;
    const bool absolute = origin_of(response.header("location")).has_value();
    if (request.head && absolute && response.headers.contains("x-repo-commit")) return response;

    if (!may_follow(response, response.location)) {
      throw failed(fmt::format("{} redirects to an address that is not secure.", response.origin),
                   "Check any proxy or mirror on the way.");
    }
    request.url = response.location;
  }
  throw failed(fmt::format("{} redirects in a circle.", origin_of(url).value_or("")),
               "Check any proxy or mirror on the way.");
}

HttpResponse HttpClient::retry(const std::function<HttpResponse()>& attempt, const std::function<bool()>& advanced) {
  for (int failures = 0;; ++failures) {
    HttpResponse response = attempt();
    if (advanced && advanced()) failures = 0;
    // A machine with no network should hear so at once.
    const int retries = answered_ ? kRetries : response.failure == Failure::unreachable ? 0 : 1;
    const std::int64_t asked = requested_wait(response);
    if (!may_pass(response) || failures >= retries || asked > kLongestWait) {
      if (response.failure != Failure::none) throw network_error(response);
      return response;
    }
    const std::int64_t wait = asked > 0 ? asked : std::min(1 << failures, 8);
    events_.notice(
        response.failure == Failure::none
            ? fmt::format("{} is busy (HTTP {}); trying again in {} s.", response.origin, response.status, wait)
            : fmt::format("The connection to {} failed ({}); trying again in {} s.", response.origin, response.reason,
                          wait));
    sleep_unless_stopped(std::chrono::seconds(wait), events_.stop);
  }
}

}  // namespace kinevox
