// One request and its response, on the request's own thread.
#pragma once

#include <atomic>

#include "server/http/access.h"
#include "server/http/connection.h"
#include "server/http/routes.h"
#include "server/http/settings.h"

namespace kinevox::http {

// All that requests share.
struct Site {
  Settings settings;
  Routes routes;
  Access access{settings};
  mutable std::atomic<int> followers = 0;  // Open event streams and WebSockets.
};

// What becomes of the connection.
enum class Ending {
  keep_alive,
  linger,  // Closing it while the client still sends would reset it, and the client might never see the response.
  close,
};

// Answers the request whose head `connection` has buffered. If the server is `full`, only an open route runs.
Ending exchange(Connection& connection, const Site& site, bool full) noexcept;

}  // namespace kinevox::http
