#include "cli/list.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "cli/console.h"
#include "cli/progress.h"
#include "hub/hub.h"
#include "hub/licenses.h"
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
  const auto [license, url, note] = license_of(model.kind, model.repository);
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
          {"in_place", model.in_place},
          {"license", {{"name", license}, {"url", url}, {"note", note}}}};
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

struct Presets {
  std::string model;
  std::vector<std::string> voices;
};

// Of the catalog's two models for them, and of any other that is ready.
std::vector<Presets> list_presets(const Hub& hub) {
  std::vector<Presets> found;
  for (const ListedModel& model : hub.list_speech()) {
    const bool shown = model.state == State::ready || model.name == kMainModel || model.name == kVibeVoiceModel;
    if (shown && !presets_of(model.kind.variant).empty()) found.push_back({model.name, hub.presets(model.name)});
  }
  return found;
}

std::string section(const Presets& presets) {
  constexpr std::size_t kInRow = 5;
  std::string text = fmt::format("Presets of {}, for `kinevox say --voice NAME`:\n", presets.model);
  for (std::size_t i = 0; i < presets.voices.size(); ++i) {
    const bool last = (i + 1) % kInRow == 0 || i + 1 == presets.voices.size();
    text += last ? fmt::format("  {}\n", presets.voices[i]) : fmt::format("  {:<14}", presets.voices[i]);
  }
  return text + "\n";
}

void list(const ListOptions& options) {
  const HubSettings settings = HubSettings::from_environment();
  const Hub hub(settings, show_downloads(settings));
  const std::vector<ListedModel> models = options.voices ? hub.list_voices() : hub.list();
  const std::vector<Presets> presets = options.voices ? list_presets(hub) : std::vector<Presets>();
  if (options.json) {
    Json rows = Json::array();
    for (const ListedModel& model : models) rows.push_back(to_json(model));
    Json report = {{"cache", settings.cache.string()}, {"models", std::move(rows)}};
    for (const auto& [model, voices] : presets) report["presets"][model] = voices;
    print_json(report);
    return;
  }
  std::string preset_sections;
  for (const Presets& of_model : presets) preset_sections += section(of_model);
  print_result(
      section(models, State::ready, "Ready, in " + settings.cache.string()) +
      section(models, State::incomplete, "Incomplete (`kinevox pull NAME` resumes, `kinevox rm NAME` clears)") +
      section(models, State::absent, "To download, with `kinevox pull NAME`") + preset_sections +
      (options.voices
           ? "Piper's licences differ by voice: see each one's MODEL_CARD in rhasspy/piper-voices.\n"
             "Those for Arabic, Hebrew, Japanese and Thai, and some for Chinese, need a phonemiser that Kinevox lacks."
           : "`kinevox list --voices` shows every Piper voice and preset."));
}

}  // namespace

void add_list(CLI::App& app) {
  const auto options = std::make_shared<ListOptions>();
  CLI::App* verb = app.add_subcommand("list", "Show the models that are on disk, and those to download");
  verb->add_flag("--voices", options->voices,
                 "Show the presets and every Piper voice instead (downloads their index once)");
  verb->add_flag("--json", options->json, "Print the list as JSON");
  verb->callback([options] { list(*options); });
}

}  // namespace kinevox
