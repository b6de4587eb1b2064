#include <gmock/gmock.h>

#include "base/error.h"
#include "server/http/client.h"

namespace kinevox::http {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

// The key is RFC 6455's example.
const std::string kHandshake =
    "Connection: keep-alive, Upgrade\r\nUpgrade: WebSocket\r\nSec-WebSocket-Version: 13\r\n"
    "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n";

constexpr int kText = 0x81, kBinary = 0x82, kClose = 0x88, kPing = 0x89, kPong = 0x8a;

std::string frame(int first_byte, const std::string& payload) {
  const std::string mask = "\x01\x80\x7f\xff";
  std::string bytes(1, first_byte);
  const int size_bytes = payload.size() < 126 ? 0 : (payload.size() < 65536 ? 2 : 8);
  bytes += static_cast<char>(0x80 | (size_bytes == 0 ? payload.size() : (size_bytes == 2 ? 126 : 127)));
  for (int i = size_bytes - 1; i >= 0; --i) bytes += static_cast<char>(payload.size() >> (8 * i));
  bytes += mask;
  for (std::size_t i = 0; i < payload.size(); ++i) bytes += payload[i] ^ mask[i % 4];
  return bytes;
}

std::size_t number(const std::string& bytes) {
  std::size_t value = 0;
  for (const unsigned char byte : bytes) value = value << 8 | byte;
  return value;
}

std::pair<int, std::string> next_frame(Client& client) {
  const int first_byte = number(client.read(1));
  std::size_t size = number(client.read(1));
  if (size > 125) size = number(client.read(size == 126 ? 2 : 8));
  return {first_byte, client.read(size)};
}

int close_code(Client& client) {
  const auto [first_byte, payload] = next_frame(client);
  return first_byte == kClose ? number(payload.substr(0, 2)) : 0;
}

// Echoes messages, but ends on "end" and throws the code that follows "throw ".
void echo(WebSocket& socket) {
  while (const std::optional<WebSocketMessage> message = socket.receive()) {
    if (message->data == "end") return;
    if (message->data.starts_with("throw ")) {
      throw Error({.code = parse_error_code(message->data.substr(6)), .cause = std::string(122, 'a') + "é"});
    }
    message->binary ? socket.send_binary(message->data) : socket.send_text(message->data);
  }
}

struct HttpWebSockets : testing::Test, TestServer {
  HttpWebSockets() {
    Operation talk = operation("GET /talk");
    talk.max_body_bytes = 70'000;
    routes.add(talk, [](const Request&) { return Response::websocket(echo); });
    add("GET /deaf",
        [](const Request& request) { return Response::websocket([&](WebSocket&) { wait_for_stop(request.stop()); }); });
  }

  Client open(const std::string& frames = "", const std::string& path = "/talk") {
    Client client = connect();
    client.request("GET " + path, kHandshake).send(frames);
    EXPECT_EQ(client.head().headers["sec-websocket-accept"], "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");
    return client;
  }
};

TEST_F(HttpWebSockets, OnlyAHandshakeFromAnAllowedOriginOpensOne) {
  EXPECT_EQ(ask("GET /talk").status, 426);
  EXPECT_EQ(ask("GET /talk", kHandshake + "Origin: http://other.test\r\n").status, 403);
}

TEST_F(HttpWebSockets, MessagesOfEachLengthsEncodingComeBack) {
  Client client = open();
  for (const int size : {0, 125, 126, 65535, 65536, 70'000}) {
    const std::string bytes(size, '\xff');
    client.send(frame(kBinary, bytes));
    EXPECT_TRUE(next_frame(client) == std::pair(kBinary, bytes)) << size;
  }
  client.send(frame(kClose, "\x0f\xa0 bye"));
  EXPECT_EQ(close_code(client), 4000);
  EXPECT_EQ(client.rest(), "");
}

TEST_F(HttpWebSockets, FragmentsAreJoinedAroundAPing) {
  Client client = open(frame(0x01, "\xc3") + frame(kPing, "hi") + frame(0x00, "") + frame(0x80, "\xa9"));
  EXPECT_EQ(next_frame(client), std::pair(kPong, "hi"s));
  EXPECT_EQ(next_frame(client), std::pair(kText, "é"s));
  client.send(frame(kText, "end"));
  EXPECT_EQ(close_code(client), 1000);
  client.send(frame(kClose, ""));
  EXPECT_EQ(client.rest(), "");
}

TEST_F(HttpWebSockets, ABreachOfTheProtocolClosesWithItsCode) {
  const std::vector<std::pair<std::string, int>> breaches = {
      {"\x81\x01x", 1002},
      {frame(0xc1, "x"), 1002},
      {frame(0x83, "x"), 1002},
      {frame(0x80, "x"), 1002},
      {frame(0x01, "x") + frame(kText, "y"), 1002},
      {frame(0x09, ""), 1002},
      {frame(kPing, std::string(126, 'x')), 1002},
      {frame(kClose, "\x03"), 1002},
      {frame(kClose, "\x03\xed"), 1002},
      {frame(kText, "\xed\xa0\x80"), 1007},
      {"\x82" + std::string(9, '\xff'), 1009},
      {frame(0x02, std::string(70'000, 'x')) + frame(0x80, "x"), 1009}};
  for (const auto& [frames, code] : breaches) {
    Client client = open(frames);
    EXPECT_EQ(close_code(client), code) << testing::PrintToString(frames.substr(0, 20));
    EXPECT_EQ(client.rest(), "");
  }
}

TEST_F(HttpWebSockets, AFailureIsSentAndThenClosesWithAWholeReason) {
  for (const auto& [name, code] : {std::pair{"invalid_request"s, 1008}, {"busy", 1013}, {"internal", 1011}}) {
    Client client = open(frame(kText, "throw " + name));
    EXPECT_THAT(next_frame(client).second, HasSubstr(R"("code":")" + name));
    const std::string payload = next_frame(client).second;
    EXPECT_EQ(number(payload.substr(0, 2)), code);
    EXPECT_EQ(payload.substr(2), std::string(122, 'a'));
  }
}

TEST_F(HttpWebSockets, ARouteThatNeverReceivesStillLearnsThatTheClientLeft) {
  const Client polite = open(frame(kText, "x") + frame(kClose, ""), "/deaf");
  EXPECT_EQ(served.take().error, "");
  const std::string large = frame(kBinary, std::string(kDefaultBodyBytes, 'x'));
  open(large + frame(kText, "waits for room"), "/deaf");
  EXPECT_EQ(served.take().error, "");
}

TEST_F(HttpWebSockets, SilenceIsFilledWithPings) {
  settings.keep_alive_seconds = 0.02;
  Client client = open();
  EXPECT_EQ(next_frame(client).first, kPing);
}

TEST_F(HttpWebSockets, AStoppingServerSaysThatItIsGoingAway) {
  Client talking = open(), deaf = open("", "/deaf");
  stop();
  EXPECT_EQ(close_code(talking), 1001);
  EXPECT_EQ(close_code(deaf), 1001);
}

}  // namespace
}  // namespace kinevox::http
