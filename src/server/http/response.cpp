#include "server/http/response.h"

#include <fcntl.h>

#include <cctype>
#include <cerrno>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "server/http/routes.h"
#include "server/http/syntax.h"

namespace kinevox::http {
namespace {

template <class Json>
Response json_response(const Json& body, int status) {
  Response response = Response::text(body.dump(-1, ' ', false, Json::error_handler_t::replace), kJson);
  response.status = status;
  return response;
}

// The second header keeps nginx from holding the stream back.
Fields stream_headers(std::string content_type) {
  return {{"Content-Type", std::move(content_type)}, {"X-Accel-Buffering", "no"}, {"Cache-Control", "no-store"}};
}

bool is_plain(unsigned char c) { return c < 0x80 && (std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_'); }

}  // namespace

Response Response::empty(int status) { return {.status = status}; }

Response Response::text(std::string body, std::string content_type) {
  return {.headers = {{"Content-Type", std::move(content_type)}}, .content = std::move(body)};
}

Response Response::json(const nlohmann::ordered_json& body, int status) { return json_response(body, status); }

Response Response::json(const nlohmann::json& body, int status) { return json_response(body, status); }

Response Response::file(const std::filesystem::path& path, std::string content_type) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno != ENOENT) throw io_error("read", path.string());
  if (!file) throw Error({.code = ErrorCode::not_found, .cause = "The file is no longer on the server's disk."});
  return {.headers = {{"Content-Type", std::move(content_type)}}, .content = File{std::move(file)}};
}

Response Response::stream(std::string content_type, Streamer write) {
  return {.headers = stream_headers(std::move(content_type)), .content = std::move(write)};
}

Response Response::events(EventStreamer write) {
  return {.headers = stream_headers(kEventStream), .content = std::move(write)};
}

Response Response::websocket(Conversation talk) { return {.status = 101, .content = std::move(talk)}; }

Response Response::with_header(std::string name, std::string value) && {
  std::erase_if(headers, [&](const Field& header) { return same_name(header.name, name); });
  headers.push_back({std::move(name), std::move(value)});
  return std::move(*this);
}

// RFC 6266: a plain name for every client, and the true one for those that read the second form.
Response Response::with_filename(std::string_view filename, Disposition disposition) && {
  std::string plain;
  for (const char c : filename) plain += is_plain(c) ? c : '_';
  std::string value = disposition == Disposition::attachment ? "attachment" : "inline";
  value += "; filename=\"" + plain + "\"";
  if (plain != filename) value += "; filename*=UTF-8''" + percent_encode(filename, is_plain);
  return std::move(*this).with_header("Content-Disposition", std::move(value));
}

}  // namespace kinevox::http
