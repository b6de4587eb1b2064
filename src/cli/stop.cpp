#include "cli/stop.h"

#include <memory>
#include <nlohmann/json.hpp>

#include "base/wording.h"
#include "cli/client/server_client.h"
#include "cli/console.h"
#include "cli/flags.h"
#include "jobs/ids.h"
#include "jobs/job_table.h"
#include "request/checks.h"
#include "server/submission.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kStopFooter =
    R"(A model that is in use finishes its requests first; `kinevox jobs cancel ID` ends a job.
The server itself keeps running until it gets Ctrl-C or SIGTERM; `kinevox ps` shows its pid.)";

struct StopOptions {
  std::optional<std::string> model, server;
  bool json = false;
};

void stop(const StopOptions& options) {
  if (options.model && is_id(kJobPrefix, *options.model)) {
    throw refusal("", "That is a job, and `kinevox stop` unloads models.",
                  fmt::format("Use `kinevox jobs cancel {}`.", *options.model));
  }
  const ServerClient server = ServerClient::require(options.server);
  Json body = Json::object();
  if (options.model) body["model"] = server.served_name(*options.model).value_or(*options.model);
  const Json answer = server.call({.method = "POST", .path = "/v1/models/unload", .json = to_text(body)});
  if (options.json) return print_json(answer);

  for (const Json& model : answer.at("unloaded")) {
    print_result(fmt::format("Unloaded {}.", printable(model.get<std::string>())));
  }
  if (answer.at("unloaded").empty()) {
    print_result(options.model ? fmt::format("{} is not loaded.", *options.model) : "No model is loaded.");
  }
  if (!options.model) print_note("The server itself keeps running until it gets Ctrl-C or SIGTERM.");
}

}  // namespace

void add_stop(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("stop", "Unload a server's model, and free its memory");
  const auto options = std::make_shared<StopOptions>();
  const Flags flags(verb, "Options");
  flags.name("MODEL", "", "A name from `kinevox ps` [every model]", options->model);
  flags.server(options->server);
  verb.add_flag("--json", options->json, "Print the result, or the error, as JSON")->disable_flag_override();
  verb.footer(kStopFooter);
  verb.callback([options] { stop(*options); });
}

}  // namespace kinevox
