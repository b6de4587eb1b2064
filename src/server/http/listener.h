// An HTTP/1.1 server.
//
// One thread accepts connections, collects requests' heads and notices who leaves, so an idle connection costs only
// its descriptor. A request whose head is whole gets a thread of its own, on which its route may block. Poco's
// server is not used, because there every idle connection holds a thread of a fixed pool.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "server/http/port.h"
#include "server/http/routes.h"
#include "server/http/settings.h"

namespace kinevox::http {

// Refuses bad settings, naming host, port, api_key or allowed_origins, and a port in use. Clients that connect then
// wait for a Listener.
Port claim_port(const Settings& settings);

class Listener {
 public:
  // Serves from now on. Its threads inherit the caller's signal mask.
  Listener(Settings settings, Routes routes, Port port);
  Listener(const Settings& settings, Routes routes) : Listener(settings, std::move(routes), claim_port(settings)) {}

  // Stops accepting, fires every request's stop token, and waits for the routes to return.
  ~Listener();

  int port() const;
  std::string url() const;  // Such as http://127.0.0.1:8000 or http://[::1]:8000.

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace kinevox::http
