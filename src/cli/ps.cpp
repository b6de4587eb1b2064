#include "cli/ps.h"

#include <memory>
#include <nlohmann/json.hpp>

#include "cli/client/job_words.h"
#include "cli/client/server_client.h"
#include "cli/flags.h"
#include "cli/status.h"
#include "cli/table.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

struct PsOptions {
  std::optional<std::string> server;
  bool json = false;
};

std::string describe_workers(const Json& workers) {
  if (workers.empty()) return "No model is loaded.";
  std::vector<TableRow> rows = {{"MODEL", "STATE", "ENGINE", "DEVICE", "REQUESTS", "HOST MEMORY", "GPU MEMORY", "PID"}};
  for (const Json& worker : workers) {
    const auto on_gpu =
        worker.at("engine_active_bytes").get<std::int64_t>() + worker.at("engine_cache_bytes").get<std::int64_t>();
    rows.push_back({printable(worker.at("model").get<std::string>()), worker.at("state"), worker.value("engine", "-"),
                    worker.at("device"), worker.at("requests").dump(), format_bytes(worker.at("resident_bytes")),
                    worker.at("device").get<std::string>().starts_with("cpu") ? "-" : format_bytes(on_gpu),
                    worker.at("pid").dump()});
  }
  return format_table(rows);
}

std::string describe_leases(const Json& leases) {
  std::vector<TableRow> rows = {{"LEASE", "STATUS", "WAITERS", "HOLDER"}};
  for (const Json& lease : leases) {
    std::string holder;
    if (const Json& owner = lease.at("owner"); owner.is_object()) {
      holder = owner.at("product").is_string() ? owner.at("product").get<std::string>() : "another program";
      if (owner.at("pid").is_number()) holder += fmt::format(" (pid {})", owner.at("pid").dump());
    }
    rows.push_back({printable(lease.at("file").get<std::string>()), lease.at("status"), lease.at("waiters").dump(),
                    printable(holder)});
  }
  return format_table(rows);
}

std::string describe_nodes(const Json& nodes) {
  std::vector<TableRow> rows = {{"NODE", "DEVICES", "JOBS", "FREE MEMORY", "LOADED"}};
  for (const Json& node : nodes) {
    const Json& telemetry = node.at("telemetry");
    std::string loaded;
    for (const Json& worker : telemetry.at("workers")) {
      if (worker.at("model").is_string())
        loaded += (loaded.empty() ? "" : ", ") + worker.at("model").get<std::string>();
    }
    rows.push_back({printable(node.at("name").get<std::string>()), node.at("devices").dump(), node.at("jobs").dump(),
                    format_bytes(telemetry.at("memory").at("system_available_bytes")), printable(loaded)});
  }
  return format_table(rows);
}

Json nodes_of(const ServerClient& server) {
  try {
    return server.call({.path = "/v1/nodes"}).at("data");
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) throw;
    return Json::array();  // The server is older.
  }
}

void ps(const PsOptions& options) {
  const ServerClient server = ServerClient::require(options.server);
  const Json telemetry = server.call({.path = "/v1/telemetry"});
  const Json running = server.call({.path = "/v1/jobs?status=running&order=asc"}).at("data");
  const Json& leases = telemetry.at("leases");
  Json workers = Json::array();
  for (const Json& worker : telemetry.at("workers")) {
    if (!worker.at("model").is_null()) workers.push_back(worker);  // One more may be there to check requests.
  }
  const Json nodes = nodes_of(server);
  const Json pid = server.own() != nullptr ? Json(server.own()->pid) : Json();
  if (options.json) {
    Json all = {{"url", server.url()}, {"pid", pid}, {"workers", workers}, {"jobs", running}, {"leases", leases}};
    if (!nodes.empty()) all["nodes"] = nodes;
    return print_json(all);
  }
  std::string text = fmt::format("The server is at {}{}.\n\n{}", server.url(),
                                 pid.is_null() ? "" : ", pid " + pid.dump(), describe_workers(workers));
  if (!running.empty()) text += "\n\n" + describe_jobs(running);
  if (!leases.empty()) text += "\n\n" + describe_leases(leases);
  if (!nodes.empty()) text += "\n\n" + describe_nodes(nodes);
  print_result(text);
}

}  // namespace

void add_ps(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("ps", "Show a server's loaded models, running jobs and leases");
  const auto options = std::make_shared<PsOptions>();
  Flags(verb, "Options").server(options->server);
  verb.add_flag("--json", options->json, "Print the result, or the error, as JSON")->disable_flag_override();
  verb.callback([options] { ps(*options); });
}

}  // namespace kinevox
