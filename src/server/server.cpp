#include "server/server.h"

#include <unistd.h>

#include <utility>

#include "base/log.h"
#include "server/http/listener.h"
#include "server/native/routes.h"
#include "server/presence.h"
#include "server/runner.h"
#include "server/speech/defaults.h"
#include "server/speech/routes.h"
#include "server/videos/routes.h"
#include "server/voices/routes.h"

namespace kinevox {
namespace {

http::Routes all_routes(const Services& services) {
  http::Routes routes;
  native::add_routes(routes, services);
  speech::add_routes(routes, services);
  videos::add_routes(routes, services);
  voices::add_routes(routes, services);
  routes.add_openapi("Kinevox", KINEVOX_VERSION);
  return routes;
}

void log_request(const http::Served& served) {
  if (served.method == "GET" && served.error.empty()) return;  // Polling would drown the rest.
  log_event("request", {{"id", served.id},
                        {"method", served.method},
                        {"route", served.route},
                        {"status", std::int64_t{served.status}},
                        {"seconds", served.seconds},
                        {"error", served.error}});
}

http::Settings listener_settings(const Services& services) {
  http::Settings settings = services.settings.http;
  settings.spool_folder = services.uploads.spool_folder();
  settings.served = [&metrics = services.metrics](const http::Served& served) {
    metrics.count_request(served);
    log_request(served);
  };
  return settings;
}

RunningServer describe(const ServerSettings& settings, std::string url) {
  RunningServer server{.url = std::move(url),
                       .pid = ::getpid(),
                       .api_key = settings.http.api_key,
                       .lease_file = settings.runtime.lease_file,
                       .variables = deciding_variables()};
  for (const auto& [name, path] : settings.models.served) server.models[name] = std::filesystem::canonical(path);
  return server;
}

}  // namespace

// In the order of starting. They stop in the reverse. Bad settings, another server and a port in use are all refused
// before `uploads`, which is the first to delete anything.
struct Server::Parts {
  explicit Parts(ServerSettings given) : settings(std::move(given)) {}

  const ServerSettings settings;
  Runtime runtime{Models(Hub(settings.hub), settings.models), settings.runtime};
  const SpeechService speech{runtime};
  const VideoService video{runtime};
  Store store{settings.home};
  http::Port port{http::claim_port(settings.http)};
  Telemetry telemetry{settings.home / "profiles"};
  Metrics metrics;
  const Services services{settings, runtime, speech, video, uploads, queue, telemetry, metrics};
  const std::jthread warm_up{speech::start_warm_up(services)};
  Uploads uploads{store};
  Runner runner{services};
  Queue queue{store, uploads, runner, settings.queue};
  http::Listener listener{listener_settings(services), all_routes(services), std::move(port)};
  Presence presence{settings.home, describe(settings, listener.url())};
};

Server::Server(ServerSettings settings) : parts_(std::make_unique<Parts>(std::move(settings))) {
  log_event("server_started", {{"url", url()}, {"version", std::string_view(KINEVOX_VERSION)}});
}

Server::~Server() {
  log_event("server_stopping");
  parts_->queue.stop();  // First, so that no job starts while requests end.
}

std::string Server::url() const { return parts_->listener.url(); }

}  // namespace kinevox
