#include "server/http/frame.h"

#include <Poco/Base64Encoder.h>
#include <Poco/SHA1Engine.h>

#include <cstdint>
#include <sstream>

#include "server/http/connection.h"
#include "server/http/failure.h"
#include "server/http/head.h"
#include "server/http/syntax.h"
#include "text/utf8.h"

namespace kinevox::http {
namespace {

constexpr std::size_t kMaxShortPayload = 125;  // Also the most that a control frame holds.
constexpr std::size_t kTwoByteSize = 126;
constexpr std::size_t kEightByteSize = 127;

std::string to_big_endian(std::uint64_t value, int size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(value >> (8 * size));
  return bytes;
}

std::uint64_t from_big_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const unsigned char byte : bytes) value = value << 8 | byte;
  return value;
}

std::string accept_key(const std::string& key) {
  Poco::SHA1Engine sha1;
  sha1.update(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11");
  std::ostringstream text;
  Poco::Base64Encoder base64(text);
  for (const unsigned char byte : sha1.digest()) base64 << byte;
  base64.close();
  return text.str();
}

}  // namespace

Fields accept_handshake(const Head& head) {
  const std::string key = head.header("sec-websocket-key").value_or("");
  if (head.method != "GET" || head.http_1_0 || head.has_body() || !lists(head.header("upgrade"), "websocket") ||
      !lists(head.header("connection"), "upgrade") || head.header("sec-websocket-version") != "13" ||
      key.size() != 24) {
    throw StatusError(426, "upgrade_required",
                      {.code = ErrorCode::invalid_request,
                       .cause = "This address is a WebSocket, and the request is not the handshake of version 13.",
                       .remedy = "Connect with a WebSocket client, and let any proxy pass the Upgrade header."},
                      {{"Upgrade", "websocket"}, {"Sec-WebSocket-Version", "13"}});
  }
  return {{"Upgrade", "websocket"}, {"Sec-WebSocket-Accept", accept_key(key)}};
}

Frame read_frame(Connection& connection, std::size_t room) {
  const std::string start = connection.read(2);
  const int code = start[0] & 0x7f;  // With the three reserved bits, which no extension here gives a meaning.
  const bool control = code >= 8 && code <= 10;
  Frame frame{.opcode = static_cast<Opcode>(code), .last = (start[0] & 0x80) != 0};
  std::uint64_t size = start[1] & 0x7f;
  if (code > 2 && !control) throw Violation{CloseCode::protocol_error, "The frame is of an unknown kind."};
  if ((start[1] & 0x80) == 0) throw Violation{CloseCode::protocol_error, "A client's frames must be masked."};
  if (control && (!frame.last || size > kMaxShortPayload)) {
    throw Violation{CloseCode::protocol_error, "A control frame must be whole and at most 125 bytes."};
  }
  if (size > kMaxShortPayload) size = from_big_endian(connection.read(size == kTwoByteSize ? 2 : 8));
  if (!control && size > room) throw Violation{CloseCode::too_large, "The message is larger than is allowed here."};

  const std::string mask = connection.read(4);
  frame.payload = connection.read(size);
  for (std::size_t i = 0; i < size; ++i) frame.payload[i] ^= mask[i % 4];
  return frame;
}

void write_frame(Connection& connection, Opcode opcode, std::string_view payload) {
  std::string start(1, static_cast<char>(0x80 | static_cast<int>(opcode)));
  if (payload.size() <= kMaxShortPayload) {
    start += to_big_endian(payload.size(), 1);
  } else if (payload.size() <= 0xffff) {
    start += to_big_endian(kTwoByteSize, 1) + to_big_endian(payload.size(), 2);
  } else {
    start += to_big_endian(kEightByteSize, 1) + to_big_endian(payload.size(), 8);
  }
  connection.write({start, payload});
}

std::string close_payload(CloseCode code, std::string_view reason) {
  std::string payload = to_big_endian(static_cast<int>(code), 2);
  reason = reason.substr(0, kMaxShortPayload - payload.size());
  while (!reason.empty()) {  // The cut may have split a character.
    if (const char32_t c = take_utf8(reason); c != kInvalidCodePoint) append_utf8(payload, c);
  }
  return payload;
}

std::string answer_close(std::string_view payload) {
  if (payload.empty()) return "";
  const std::uint64_t code = from_big_endian(payload.substr(0, 2));
  const bool known = (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) || (code >= 3000 && code <= 4999);
  if (!known) throw Violation{CloseCode::protocol_error, "The close frame has no code that may be sent."};
  if (!is_utf8(payload.substr(2))) throw Violation{CloseCode::invalid_text, "The reason for closing is not UTF-8."};
  return std::string(payload.substr(0, 2));
}

}  // namespace kinevox::http
