#include "cli/list.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "cli/console.h"
#include "cli/progress.h"
#include "hub/hub.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;
using State = ListedModel::State;

struct ListOptions {
  bool voices = false;
  bool json = false;
};

Json to_json(const ListedModel& model) {
  return {{"name", model.name},
          {"repository", model.repository},
          {"kind", to_string(model.kind.variant)},
          {"description", model.description},
          {"state", model.state == State::ready        ? "ready"
                    : model.state == State::incomplete ? "incomplete"
                                                       : "absent"},
          {"disk_bytes", model.disk_bytes},
          {"download_bytes", model.download_bytes > 0 ? Json(model.download_bytes) : Json()},
          {"path", model.state == State::ready ? Json(model.path.string()) : Json()},
          {"in_place", model.in_place}};
}

// Empty if no model is in that state.
std::string section(const std::vector<ListedModel>& models, State state, std::string_view heading) {
  std::size_t width = 0;
  for (const ListedModel& model : models) width = std::max(width, model.name.size());
  std::string rows;
  for (const ListedModel& model : models) {
    if (model.state != state) continue;
    const std::int64_t bytes = state == State::absent ? model.download_bytes : model.disk_bytes;
    rows += fmt::format("  {:<{}}  {:>7}  {}\n", model.name, width, format_bytes(bytes), model.description);
    for (const std::filesystem::path& path : model.in_place) rows += fmt::format("    uses {}\n", path.string());
  }
  return rows.empty() ? "" : fmt::format("{}:\n{}\n", heading, rows);
}

void list(const ListOptions& options) {
  const HubSettings settings = HubSettings::from_environment();
  const Hub hub(settings, show_downloads(settings));
  const std::vector<ListedModel> models = options.voices ? hub.list_voices() : hub.list();
  if (options.json) {
    Json rows = Json::array();
    for (const ListedModel& model : models) rows.push_back(to_json(model));
    print_json({{"cache", settings.cache.string()}, {"models", std::move(rows)}});
    return;
  }
  print_result(
      section(models, State::ready, "Ready, in " + settings.cache.string()) +
      section(models, State::incomplete, "Incomplete (`kinevox pull NAME` resumes, `kinevox rm NAME` clears)") +
      section(models, State::absent, "To download, with `kinevox pull NAME`") +
      (options.voices ? "Licences differ by voice: see each one's MODEL_CARD in rhasspy/piper-voices."
                      : "`kinevox list --voices` shows every Piper voice."));
}

}  // namespace

void add_list(CLI::App& app) {
  const auto options = std::make_shared<ListOptions>();
  CLI::App* verb = app.add_subcommand("list", "Show the models that are on disk, and those to download");
  verb->add_flag("--voices", options->voices, "Show every published Piper voice instead (downloads their index once)");
  verb->add_flag("--json", options->json, "Print the list as JSON");
  verb->callback([options] { list(*options); });
}

}  // namespace kinevox
