#include "server/http/port.h"

#include <Poco/Net/SocketAddress.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/sockets.h"
#include "server/http/syntax.h"

namespace kinevox::http {
namespace {

using Poco::Net::SocketAddress;

constexpr rlim_t kDescriptorsPerConnection = 4;

SocketAddress resolve(std::string_view host, int port) {
  if (port < 0 || port > 65535) {
    throw bad_request(fmt::format("There is no port {}.", port), "Use 1 to 65535, or 0 for any free one.", "port");
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  try {
    if (host == "localhost") return {"127.0.0.1", static_cast<Poco::UInt16>(port)};
    if (host == "::") return {SocketAddress::IPv6, static_cast<Poco::UInt16>(port)};  // Poco would look it up.
    return {std::string(host), static_cast<Poco::UInt16>(port)};
  } catch (const Poco::Exception&) {
    throw bad_request(fmt::format("'{}' is neither an address nor a known name.", host),
                      "Use 127.0.0.1 for this machine alone, or 0.0.0.0 for its networks too.", "host");
  }
}

Error cannot_listen(const SocketAddress& address) {
  const int reason = errno;
  const bool port_at_fault = reason == EADDRINUSE || reason == EACCES;
  return Error(
      {.code = port_at_fault ? ErrorCode::io : ErrorCode::invalid_request,
       .field = port_at_fault ? "port" : "host",
       .cause = fmt::format("Cannot listen on {}: {}.", address.toString(), std::generic_category().message(reason)),
       .remedy = reason == EADDRINUSE ? "Stop the program that has that port, or choose another."
                 : port_at_fault      ? "Choose a port from 1024 up."
                                      : "Choose one of this machine's addresses."});
}

}  // namespace

bool faces_network(const Settings& settings) { return !resolve(settings.host, settings.port).host().isLoopback(); }

Port open_port(const Settings& settings) {
  const SocketAddress address = resolve(settings.host, settings.port);
  if (faces_network(settings) && settings.key().empty()) {
    throw bad_request(fmt::format("Other machines could reach a server on {}, and it has no API key.", settings.host),
                      "Give it one, or listen on 127.0.0.1.", "api_key");
  }
  Descriptor socket = open_socket(address.af(), Blocking::no);
  const int on = 1;  // So that a restart need not wait for the last run's connections to expire.
  sockaddr_storage storage{};
  auto* name = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  if (!socket || ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      ::bind(socket.get(), address.addr(), address.length()) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket.get(), name, &size) != 0) {
    throw cannot_listen(address);
  }
  const SocketAddress bound(name, size);
  return {std::move(socket), bound.port(), "http://" + bound.toString()};
}

int affordable_connections(int wanted) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::clamp(wanted * kDescriptorsPerConnection, limit.rlim_cur, limit.rlim_max);
  ::setrlimit(RLIMIT_NOFILE, &limit);
  return std::min<rlim_t>(wanted, limit.rlim_cur / kDescriptorsPerConnection);
}

}  // namespace kinevox::http
