#include "server/http/access.h"

#include <Poco/Base64Decoder.h>
#include <Poco/SHA2Engine.h>
#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "server/http/failure.h"
#include "server/http/port.h"
#include "server/http/syntax.h"

namespace kinevox::http {
namespace {

StatusError forbidden(std::string name, std::string cause, std::string remedy) {
  return {403,
          std::move(name),
          {.code = ErrorCode::invalid_request, .cause = std::move(cause), .remedy = std::move(remedy)}};
}

// Of "name:port" or "[address]:port". Empty if it is neither.
std::string host_name(std::string_view authority) {
  const std::size_t colon = authority.rfind(':');
  if (colon != std::string_view::npos && parse_count(authority.substr(colon + 1))) {
    authority = authority.substr(0, colon);
  }
  if (authority.ends_with('.')) authority.remove_suffix(1);
  const bool bracketed = authority.starts_with('[') && authority.ends_with(']');
  return bracketed || is_token(authority) ? lower_case(authority) : "";
}

// Of "scheme://authority". Empty if it is not that.
std::string_view authority_of(std::string_view origin) {
  const std::size_t at = origin.find("://");
  return at == std::string_view::npos ? "" : origin.substr(at + 3);
}

// As a browser writes it: in lower case, and without the scheme's own port.
std::string plain_origin(const std::string& text) {
  const std::string origin = lower_case(text);
  const std::string_view port = origin.starts_with("https://") ? ":443" : origin.starts_with("http://") ? ":80" : "";
  return origin.ends_with(port) ? origin.substr(0, origin.size() - port.size()) : origin;
}

bool is_address(const std::string& name) {
  in6_addr address{};
  if (name.starts_with('[')) return ::inet_pton(AF_INET6, name.substr(1, name.size() - 2).c_str(), &address) == 1;
  return ::inet_pton(AF_INET, name.c_str(), &address) == 1;
}

// Of base64's "user:password". Empty if it is not that.
std::string password_of(std::string_view credentials) {
  std::istringstream encoded{std::string(credentials)};
  Poco::Base64Decoder decoded(encoded);
  std::string user, password;
  std::getline(std::getline(decoded, user, ':'), password, '\0');
  return decoded.eof() && !decoded.bad() ? password : "";
}

std::optional<std::string> key_of(const Head& head, const Settings& settings) {
  const std::string header = head.header("authorization").value_or("");
  std::string_view rest = header;
  const std::string scheme = lower_case(take_until(rest, ' '));
  if (scheme == "basic" && settings.for_application) return password_of(trim(rest));
  return scheme == "bearer" ? std::string(trim(rest)) : head.query_key;
}

}  // namespace

// Digests are compared, so that the time does not tell even the key's length.
bool same_secret(const std::string& given, const std::string& key) {
  Poco::SHA2Engine first, second;
  first.update(given);
  second.update(key);
  return Poco::DigestEngine::constantTimeEquals(first.digest(), second.digest());
}

void check_secret(const std::string& secret, const std::string& field) {
  if (secret == visible_ascii(secret)) return;
  throw bad_request("The key has a character that a header cannot carry.", "Use ASCII, with no spaces.", field);
}

Access::Access(const Settings& settings)
    : settings_(settings), faces_network_(faces_network(settings)), hosts_{host_name(settings.host)} {
  check_secret(settings.api_key, "api_key");
  for (const std::string& host : settings.allowed_hosts) {
    hosts_.push_back(host_name(host));
    if (hosts_.back() != lower_case(host) || host.empty() || host.find('*') != std::string::npos) {
      throw bad_request(fmt::format("'{}' is not a host's name.", host),
                        "Give one such as speech.example.com, with no scheme, port or *.", "allowed_hosts");
    }
  }
  for (const std::string& origin : settings.allowed_origins) {
    if (origin != "*" && (host_name(authority_of(origin)).empty() || origin.find('*') != std::string::npos)) {
      throw bad_request(fmt::format("'{}' is not an origin.", origin),
                        "Give one such as http://localhost:5173, with no path, or * alone.", "allowed_origins");
    }
    origins_.push_back(plain_origin(origin));
  }
}

Fields Access::admit(const Head& head) const {
  const std::string host = head.header("host").value_or(head.http_1_0 ? "localhost" : "");
  const std::string name = host_name(host);
  if (name.empty()) throw bad_request("The request needs one Host header, with a name or an address.");
  if (!allows_host(name)) {
    throw forbidden("host_not_allowed", fmt::format("This server does not answer to the name {}.", excerpt(name)),
                    "Use localhost or its address, add the name to its allowed hosts, or give it an API key.");
  }
  Fields headers;
  if (!origins_.empty()) headers.push_back({"Vary", "Origin"});
  const std::optional<std::string> origin = head.header("origin");
  if (!origin || same_name(authority_of(*origin), host)) return headers;
  if (!shares_with(*origin)) {
    throw forbidden("origin_not_allowed", fmt::format("Pages from {} may not use this server.", excerpt(*origin)),
                    "Add that origin to its allowed origins.");
  }
  headers.insert(headers.end(), {{"Access-Control-Allow-Origin", *origin}, {"Access-Control-Expose-Headers", "*"}});
  return headers;
}

std::optional<Response> Access::preflight(const Head& head) const {
  const std::optional<std::string> origin = head.header("origin");
  const std::optional<std::string> method = head.header("access-control-request-method");
  if (head.method != "OPTIONS" || !method || !origin || !shares_with(*origin)) return std::nullopt;
  return Response::empty()
      .with_header("Access-Control-Allow-Methods", *method)
      .with_header("Access-Control-Allow-Headers", head.header("access-control-request-headers").value_or(""))
      .with_header("Access-Control-Max-Age", "600");
}

void Access::authorise(const Head& head, const Operation& operation) const {
  // A server that faces the network stays shut if its saved key is deleted.
  if (const std::string key = operation.open ? "" : settings_.key();
      !key.empty() || (faces_network_ && !operation.open)) {
    const std::optional<std::string> given = key_of(head, settings_);
    if (given && !key.empty() && same_secret(*given, key)) return;
    throw StatusError(401, "invalid_api_key",
                      {.code = ErrorCode::invalid_request,
                       .cause = given ? "The API key is wrong." : "This server needs an API key.",
                       .remedy = "Send the server's key in the header `Authorization: Bearer KEY`."},
                      {{"WWW-Authenticate", "Bearer"}});
  }
  // A link or an <audio> element sends no Origin.
  const std::string site = head.header("sec-fetch-site").value_or("none");
  if (operation.starts_work && !head.header("origin") && site != "none" && site != "same-origin") {
    throw forbidden("origin_not_allowed", "A link or an element on another site may not start work here.",
                    "Add the site to the server's allowed origins, and use fetch() or the crossorigin attribute.");
  }
}

bool Access::allows_host(const std::string& name) const {
  return name == "localhost" || name.ends_with(".localhost") || is_address(name) ||
         std::ranges::count(hosts_, name) > 0 || !settings_.key().empty();
}

bool Access::shares_with(const std::string& origin) const {
  if (settings_.for_application && (origin == "null" || origin == "file://")) return true;
  return std::ranges::count(origins_, "*") > 0 || std::ranges::count(origins_, plain_origin(origin)) > 0;
}

}  // namespace kinevox::http
