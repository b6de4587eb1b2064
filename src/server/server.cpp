#include "server/server.h"

#include <unistd.h>

#include <utility>

#include "base/log.h"
#include "server/cluster/dispatcher.h"
#include "server/cluster/node.h"
#include "server/cluster/routes.h"
#include "server/desktop/dialect.h"
#include "server/desktop/wire.h"
#include "server/http/listener.h"
#include "server/images/routes.h"
#include "server/native/lines.h"
#include "server/native/routes.h"
#include "server/presence.h"
#include "server/runner.h"
#include "server/speech/defaults.h"
#include "server/speech/routes.h"
#include "server/studio/routes.h"
#include "server/transcriptions/routes.h"
#include "server/videos/routes.h"
#include "server/voices/routes.h"

namespace kinevox {
namespace {

http::Routes all_routes(const Services& services, const LineShelf& shelf, const desktop::Dialect* desktop) {
  http::Routes routes;
  native::add_routes(routes, services);
  native::add_line_routes(routes, services, shelf);
  cluster::add_routes(routes, services);
  images::add_routes(routes, services);
  speech::add_routes(routes, services);
  transcriptions::add_routes(routes, services);
  videos::add_routes(routes, services);
  voices::add_routes(routes, services);
  studio::add_routes(routes);
  routes.add_openapi("Kinevox", KINEVOX_VERSION);
  if (desktop != nullptr) desktop->add_routes(routes);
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
  if (services.settings.desktop) settings.failure = desktop::answer_failure;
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
  const std::filesystem::path folder = server_folder(settings);
  Runtime runtime{Models(Hub(settings.hub), settings.models), settings.runtime};
  const SpeechService speech{runtime};
  const VideoService video{runtime};
  const ImageService image{runtime};
  const TalkService talk{runtime};
  Store store{folder};
  http::Port port{http::claim_port(settings.http)};
  Telemetry telemetry{folder / "profiles"};
  Metrics metrics;
  const std::unique_ptr<cluster::Dispatcher> dispatcher =
      settings.cluster.url ? std::make_unique<cluster::Dispatcher>(settings.cluster, store.folder(), services, runner)
                           : nullptr;
  const Services services{settings, runtime, speech,    video,   image,           talk,
                          uploads,  queue,   telemetry, metrics, dispatcher.get()};
  const std::jthread warm_up{speech::start_warm_up(services)};
  Uploads uploads{store};
  LineShelf shelf{store.folder()};
  Runner runner{services, shelf};
  Queue queue{store, uploads, dispatcher ? static_cast<JobRunner&>(*dispatcher) : runner, settings.queue};
  const std::jthread sweeper =
      dispatcher ? std::jthread([this](const std::stop_token& stop) { dispatcher->sweep(stop); }) : std::jthread();
  const std::unique_ptr<cluster::Node> node =
      dispatcher ? std::make_unique<cluster::Node>(settings, store.folder() / "node", dispatcher->exchange(), runtime,
                                                   telemetry)
                 : nullptr;
  const std::unique_ptr<desktop::Dialect> dialect =
      settings.desktop ? std::make_unique<desktop::Dialect>(services) : nullptr;
  http::Listener listener{listener_settings(services), all_routes(services, shelf, dialect.get()), std::move(port)};
  Presence presence{folder, describe(settings, listener.url())};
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
