#include "cli/pull.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <memory>
#include <nlohmann/json.hpp>

#include "cli/console.h"
#include "cli/progress.h"
#include "hub/hub.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

struct PullOptions {
  std::string model;
  bool json = false;
};

void pull(const PullOptions& options) {
  const HubSettings settings = HubSettings::from_environment();
  const PullResult result = Hub(settings, show_downloads(settings)).pull(options.model);
  if (options.json) {
    print_json({{"model", result.name},
                {"path", result.path.string()},
                {"bytes", result.bytes},
                {"downloaded_bytes", result.downloaded_bytes},
                {"repaired", result.repaired},
                {"in_place", result.in_place}});
    return;
  }
  for (const std::filesystem::path& path : result.in_place) {
    print_note(fmt::format("Using {} in place, unchecked.", path.string()));
  }
  if (result.bytes == 0) {
    print_result(fmt::format("{} is {}, and needs nothing from the hub.", result.name,
                             result.in_place.empty() ? "a path of your own" : "ready"));
  } else {
    print_result(fmt::format("{} is {}ready ({} checked): {}", result.name,
                             result.repaired.empty() ? "" : "repaired and ", format_bytes(result.bytes),
                             result.path.string()));
  }
}

}  // namespace

void add_pull(CLI::App& app) {
  const auto options = std::make_shared<PullOptions>();
  CLI::App* verb = app.add_subcommand("pull", "Download a model or a voice, or check and repair one on disk");
  verb->add_option("MODEL", options->model, "A name from `kinevox list`, a Piper voice or a hub id")->required();
  verb->add_flag("--json", options->json, "Print the result as JSON");
  verb->callback([options] { pull(*options); });
}

}  // namespace kinevox
