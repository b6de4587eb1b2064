#include "server/http/client.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cctype>
#include <cerrno>
#include <stdexcept>

#include "base/sockets.h"

namespace kinevox::http {

std::string Received::code() const {
  const std::size_t start = body.find(R"("code":")");
  return start == std::string::npos ? "" : body.substr(start + 8, body.find('"', start + 8) - start - 8);
}

Client::Client(int port) : socket_(open_socket(AF_INET, Blocking::yes)) {
  const timeval patience{.tv_sec = 60};
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::runtime_error("Cannot connect.");
  }
}

void Client::send(std::string_view bytes) const {
  if (::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes)) {
    throw std::runtime_error("Cannot send.");
  }
}

Client& Client::request(const std::string& line, const std::string& headers, const std::string& body) {
  const std::string host = headers.find("Host:") == std::string::npos ? "Host: localhost\r\n" : "";
  const std::string length = body.empty() ? "" : "Content-Length: " + std::to_string(body.size()) + "\r\n";
  send(line + " HTTP/1.1\r\n" + host + headers + length + "\r\n" + body);
  return *this;
}

Received Client::head() {
  Received received{.status = std::stoi(line().substr(9))};
  for (std::string text = line(); !text.empty(); text = line()) {
    std::string name = text.substr(0, text.find(':'));
    for (char& c : name) c = std::tolower(c);
    if (!received.headers.emplace(name, text.substr(name.size() + 2)).second) throw std::runtime_error("Two " + name);
  }
  return received;
}

Received Client::response() {
  Received received = head();
  if (received.headers.contains("content-length")) received.body = read(std::stoul(received.headers["content-length"]));
  if (received.headers.contains("transfer-encoding")) {
    for (std::string bytes = chunk(); !bytes.empty(); bytes = chunk()) received.body += bytes;
  }
  return received;
}

std::string Client::chunk() {
  std::string bytes = read(std::stoul(line(), nullptr, 16));
  if (!line().empty()) throw std::runtime_error("A chunk is longer than it says.");
  return bytes;
}

std::string Client::read(std::size_t count) {
  std::string bytes(count, '\0');
  if (count > 0 && ::recv(socket_.get(), bytes.data(), count, MSG_WAITALL) != std::ssize(bytes)) {
    throw std::runtime_error("The connection ended.");
  }
  return bytes;
}

std::optional<std::string> Client::rest() {
  std::string bytes;
  std::array<char, 65536> buffer;
  while (const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), 0)) {
    if (count < 0 && errno == ECONNRESET) return std::nullopt;
    if (count < 0) throw std::runtime_error("The connection did not end.");
    bytes.append(buffer.data(), count);
  }
  return bytes;
}

std::string Client::line() {
  std::string text;
  while (!text.ends_with("\r\n")) text += read(1);
  return text.substr(0, text.size() - 2);
}

void wait_for_stop(const std::stop_token& stop) {
  Mailbox<bool> stopped;
  const std::stop_callback on_stop(stop, [&] { stopped.put(true); });
  stopped.take();
}

Operation operation(const std::string& line) {
  const std::size_t space = line.find(' ');
  Operation described{.method = line.substr(0, space),
                      .path = line.substr(space + 1),
                      .id = line,
                      .summary = "Test",
                      .responses = {{200, "Done."}}};
  for (std::size_t at = line.find('{'); at != std::string::npos; at = line.find('{', at + 1)) {
    described.parameters.push_back({line.substr(at + 1, line.find_first_of("*}", at) - at - 1), In::path});
  }
  return described;
}

TestServer::TestServer() : settings{.port = 0, .served = [this](const Served& request) { served.put(request); }} {
  Operation health = operation("GET /health");
  health.open = true;
  routes.add(health, [](const Request&) { return Response::text("ok"); });
  add("POST /echo", [](const Request& request) { return Response::text(read_file(request.file().path())); });
}

Client TestServer::connect() {
  if (!listener_) listener_.emplace(settings, routes);
  return Client(listener_->port());
}

Received TestServer::ask(const std::string& line, const std::string& headers, const std::string& body) {
  return connect().request(line, headers, body).response();
}

}  // namespace kinevox::http
