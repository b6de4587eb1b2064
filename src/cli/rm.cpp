#include "cli/rm.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <memory>
#include <nlohmann/json.hpp>

#include "cli/console.h"
#include "hub/hub.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

struct RemoveOptions {
  std::string model;
  bool json = false;
};

void rm(const RemoveOptions& options) {
  const RemoveResult result = Hub(HubSettings::from_environment()).remove(options.model);
  if (options.json) {
    print_json({{"model", result.name}, {"freed_bytes", result.freed_bytes}});
  } else {
    print_result(fmt::format("Removed {} and freed {}.", result.name, format_bytes(result.freed_bytes)));
  }
}

}  // namespace

void add_rm(CLI::App& app) {
  const auto options = std::make_shared<RemoveOptions>();
  CLI::App* verb = app.add_subcommand("rm", "Delete a downloaded model or voice");
  verb->add_option("MODEL", options->model, "A name from `kinevox list`")->required();
  verb->add_flag("--json", options->json, "Print the result as JSON");
  verb->callback([options] { rm(*options); });
}

}  // namespace kinevox
