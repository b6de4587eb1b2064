// The wire format of WebSockets, RFC 6455.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "server/http/fields.h"
#include "server/http/websocket.h"

namespace kinevox::http {

struct Head;

// The headers that accept a handshake. Throws a 426 if `head` is not one.
Fields accept_handshake(const Head& head);

enum class Opcode { continuation = 0, text = 1, binary = 2, close = 8, ping = 9, pong = 10 };

struct Frame {
  Opcode opcode = Opcode::continuation;
  bool last = true;  // Of its message.
  std::string payload;
};

// Thrown when the client breaks the protocol.
struct Violation {
  CloseCode code;
  std::string_view reason;
};

// `room` is the most that a frame of data may hold.
Frame read_frame(Connection& connection, std::size_t room);
void write_frame(Connection& connection, Opcode opcode, std::string_view payload);

std::string close_payload(CloseCode code, std::string_view reason);

// The payload that answers a client's close frame.
std::string answer_close(std::string_view payload);

}  // namespace kinevox::http
