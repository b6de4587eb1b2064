// A request, as a route sees it. It lives until its response has ended, so a stream may refer to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "server/http/fields.h"
#include "server/http/form.h"

namespace kinevox::http {

class Body;
struct Head;

inline constexpr int kMaxJsonDepth = 32;
inline constexpr int kMaxJsonValues = 100'000;
inline constexpr std::size_t kMaxFormFields = 256;
inline constexpr std::size_t kMaxFormFiles = 16;

// The most of a body that is held in memory, as JSON or as a form's text, whatever the route's own limit is.
inline constexpr std::int64_t kMaxTextBodyBytes = std::int64_t{48} << 20;

class Request {
 public:
  struct Parts {
    std::string id;
    const Head& head;
    Body& body;
    Fields parameters;
    std::stop_token stop;
    std::filesystem::path spool_folder;
  };

  explicit Request(Parts parts) : parts_(std::move(parts)) {}

  const std::string& id() const { return parts_.id; }  // Also sent as x-request-id.
  const std::string& method() const;                   // HEAD, where that runs a GET route.

  // Parameters of the path and the query are decoded, and valid UTF-8 with no NUL. No name comes twice.
  const std::string& parameter(std::string_view name) const;
  const Fields& query() const;
  std::optional<std::string> query(std::string_view name) const;

  // In any case. One that came twice is joined with a comma. Its bytes need not be UTF-8.
  std::optional<std::string> header(std::string_view name) const;

  // Fires when the client leaves or the server stops. Callbacks run on the listener's thread, and must not block.
  std::stop_token stop() const { return parts_.stop; }

  std::string media_type() const;  // Content-Type in lower case, without parameters. Empty if there is none.
  bool has_body() const;

  // Multipart or urlencoded. `curl -d '{…}'` calls its JSON urlencoded, so such a body that starts with { is no form.
  bool has_form() const;

  // The body comes off the socket, so only one of these may be called, once.
  nlohmann::json json() const;  // Whatever Content-Type says. It may be any value, not only an object.
  Form form() const;
  SpooledFile file() const;

 private:
  Parts parts_;
};

}  // namespace kinevox::http
