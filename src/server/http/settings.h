#pragma once

#include <exception>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/secrets.h"

namespace kinevox::http {

struct Response;

// A request that has been answered. Nothing in it is the client's own text, so it is safe for logs and labels.
struct Served {
  std::string id;
  std::string method;  // "OTHER" for an unusual one.
  std::string route;   // As declared, such as /v1/jobs/{id}. Empty if none matched.
  int status = 0;      // 499 if the client left before there was one.
  double seconds = 0;  // To the last byte.
  std::string error;   // The error's code, if it failed, also where that was in mid-stream.
};

struct Settings {
  std::string host = "127.0.0.1";
  int port = 8000;  // 0 takes a free one.

  // Needed unless `host` is loopback. It comes as a bearer token or, in a GET, as the query's api_key.
  std::string api_key;
  std::filesystem::path saved_key_file;  // Without that, the key is this file's at the time of a request, if any.

  std::vector<std::string> allowed_hosts;    // Names for Host, beside loopback names and IP addresses. Any, with a key.
  std::vector<std::string> allowed_origins;  // Such as http://localhost:5173, or *. These get CORS.

  // For a desktop application. The key may also be the password of Basic, and pages that were opened from files get
  // CORS.
  bool for_application = false;

  // For a dialect with an error body of its own: its answer to a failed request for this path, if the path is its.
  std::function<std::optional<Response>(const std::vector<std::string>& segments, const std::exception&)> failure;

  std::filesystem::path spool_folder;  // For uploads as they arrive. It must exist. Empty: the system's.

  // Past it, the most idle one is dropped. Half may be in a request: one more takes the place of a request that its
  // client is holding up, or gets a 429.
  int max_connections = 1024;

  double read_seconds = 60;        // For a request's head, and then for each 16 KiB of its body.
  double write_seconds = 300;      // For the client to take each 16 KiB. A player reads only as fast as it plays.
  double keep_alive_seconds = 15;  // Of silence, until an event stream's comment or a WebSocket's ping.

  std::function<void(const Served&)> served = [](const Served&) {};  // On the request's thread.

  std::string key() const { return api_key.empty() ? read_secret(saved_key_file) : api_key; }
};

}  // namespace kinevox::http
