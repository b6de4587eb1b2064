// One request and its response, on the request's own thread.
#pragma once

#include "server/http/access.h"
#include "server/http/connection.h"
#include "server/http/routes.h"
#include "server/http/settings.h"

namespace kinevox::http {

// All that requests share. It does not change while they run.
struct Site {
  Settings settings;
  Routes routes;
  Access access{settings};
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
