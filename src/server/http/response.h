// What a route answers with. Nothing is sent until the route has returned it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <variant>

#include "base/files.h"
#include "server/http/fields.h"
#include "server/http/stream.h"
#include "server/http/websocket.h"

namespace kinevox::http {

struct Response {
  struct File {
    Descriptor file;
  };
  using Streamer = std::function<void(Stream&)>;
  using EventStreamer = std::function<void(EventStream&)>;
  using Conversation = std::function<void(WebSocket&)>;

  static Response empty(int status = 204);
  static Response text(std::string body, std::string content_type = "text/plain; charset=utf-8");

  // Bytes that are not UTF-8 become U+FFFD.
  static Response json(const nlohmann::ordered_json& body, int status = 200);
  static Response json(const nlohmann::json& body, int status = 200);

  // With byte ranges and an ETag. The file is opened now, so it may be deleted meanwhile. A missing one is not_found.
  static Response file(const std::filesystem::path& path, std::string content_type);

  // These functions run after the route has returned, on its thread. The head goes out with a stream's first bytes, so
  // an exception before those is an ordinary error response. A later one breaks the connection, in an
  // event stream after a last event, {"type": "error", "error": …}.
  static Response stream(std::string content_type, Streamer write);
  static Response events(EventStreamer write);

  // Closes with 1000 when `talk` returns. If it throws, sends {"type": "error", "error": …} and closes with 1008 for
  // the client's mistake, 1013 for `busy` and 1011 otherwise.
  static Response websocket(Conversation talk);

  // Replaces one of the same name. A byte that a header's value cannot hold is percent-encoded.
  Response with_header(std::string name, std::string value) &&;

  enum class Disposition { attachment, shown };
  Response with_filename(std::string_view filename, Disposition disposition = Disposition::attachment) &&;

  int status = 200;
  Fields headers;
  std::variant<std::string, File, Streamer, EventStreamer, Conversation> content;
};

}  // namespace kinevox::http
