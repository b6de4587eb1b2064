// Calls to a Kinevox server, over libcurl. They never go through a proxy and follow no redirect.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "server/presence.h"

namespace kinevox {

// The server is not there, or broke off. What was asked of it may have been done.
class ServerGone : public Error {
 public:
  using Error::Error;
};

// The same, before any of the request was sent.
class ServerAbsent : public ServerGone {
 public:
  using ServerGone::ServerGone;
};

struct ServerCall {
  std::string method = "GET";
  std::string path;  // With its query, and escaped.
  std::vector<std::string> headers;
  std::string json;                               // The body, or else
  std::filesystem::path file;                     // a file to send as a form.
  std::int64_t from = 0;                          // The first byte that is wanted.
  long seconds = 0;                               // For the whole call. 0 is no limit.
  std::function<void(std::string_view)> receive;  // Takes a success's body, which is otherwise parsed as JSON.
};

// Thread-safe.
class ServerClient {
 public:
  // That of this home folder, if one is running.
  static std::optional<ServerClient> find_own();

  // The server at `url`, or else at KINEVOX_SERVER, or else the home's.
  static std::optional<ServerClient> find(std::optional<std::string> url);

  // The same, for a verb that is of no use without one.
  static ServerClient require(std::optional<std::string> url);

  // This home's server, as it was found. Null for one that the user named.
  const RunningServer* own() const { return named_ ? nullptr : &server_; }

  const std::string& url() const { return server_.url; }

  // The name under which it serves `model`, if that is the path of one of its folders.
  std::optional<std::string> served_name(const std::string& model) const;

  // A refusal is thrown as the Error that it stands for.
  nlohmann::ordered_json call(const ServerCall& call) const;

  // Calls `handle` with the JSON of each server-sent event of the answer.
  void listen(ServerCall call, const std::function<void(const nlohmann::ordered_json&)>& handle) const;

 private:
  ServerClient(RunningServer server, bool named) : server_(std::move(server)), named_(named) {}

  RunningServer server_;
  bool named_;
};

// The Error behind the `error` of a body, an event or a job.
Error error_from(const nlohmann::ordered_json& failure);

// Text as one segment of a path, or as a value in a query.
std::string escape_for_url(const std::string& text);

}  // namespace kinevox
