#include "cli/doctor.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "cli/console.h"
#include "cli/local_run.h"
#include "hub/wording.h"
#include "jobs/capabilities.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

std::vector<std::string_view> format_names(const WorkerSurvey& worker) {
  std::vector<std::string_view> names(worker.formats.size());
  std::ranges::transform(worker.formats, names.begin(), [](AudioFormat format) { return to_string(format); });
  return names;
}

const char* state_name(ListedModel::State state) {
  return state == ListedModel::State::ready ? "ready" : state == ListedModel::State::absent ? "absent" : "incomplete";
}

Json engines_json(const MachineFacts& facts) {
  Json engines = Json::array();
  for (const char* name : kEngines) {
    const auto& [survey, failure] = facts.engine(name);
    engines.push_back({{"name", name},
                       {"version", survey ? Json(survey->version) : Json()},
                       {"obstacle", survey ? Json() : Json(failure)}});
  }
  return engines;
}

void print_as_json(const HubSettings& settings, const MachineFacts& facts, const Diagnosis& diagnosis) {
  const WorkerSurvey worker = facts.torch.survey.value_or(WorkerSurvey{});
  const Json engine = {{"name", worker.engine},
                       {"version", worker.version},
                       {"cpu_kernels", worker.cpu_kernels},
                       {"threads", worker.threads}};
  Json gpus = Json::array();
  for (const WorkerSurvey::Gpu& gpu : worker.gpus) {
    gpus.push_back({{"device", to_string(gpu.device)}, {"name", gpu.name}, {"total_bytes", gpu.total_bytes}});
  }
  Json models = Json::array();
  for (const ModelOutlook& outlook : diagnosis.models) {
    const auto& [model, route, memory_bytes, obstacle] = outlook;
    const std::optional<Device> device = outlook.device();
    models.push_back({{"name", model.name},
                      {"state", state_name(model.state)},
                      {"device", device ? Json(to_string(*device)) : Json()},
                      {"engine", route ? Json(route->engine) : Json()},
                      {"route_reason", route ? Json(route->reason) : Json()},
                      {"memory_bytes", memory_bytes},
                      {"obstacle", device ? Json() : Json(obstacle)}});
  }
  print_json({{"ok", diagnosis.can_speak},
              {"version", KINEVOX_VERSION},
              {"engine", facts.torch.survey ? engine : Json()},
              {"engines", engines_json(facts)},
              {"apple_silicon", facts.hardware.apple_silicon},
              {"gpus", gpus},
              {"formats", format_names(worker)},
              {"phonemes", worker.phonemes},
              {"memory", {{"total_bytes", facts.hardware.memory_bytes}, {"available_bytes", facts.available_bytes}}},
              {"cache", {{"path", settings.cache.string()}, {"free_bytes", facts.free_disk_bytes}}},
              {"default_model", diagnosis.default_model},
              {"models", models},
              {"advice", diagnosis.advice}});
}

void print_machine(const HubSettings& settings, const MachineFacts& facts) {
  const auto row = [](std::string_view label, std::string_view text) {
    print_result(fmt::format("{:<10}{}", label, text));
  };
  row("Kinevox", KINEVOX_VERSION);
  for (const char* name : kEngines) {
    const auto& [survey, failure] = facts.engine(name);
    row("Engine", fmt::format("{} {}", name, survey ? survey->version : "does not start: " + failure));
  }
  if (const auto& worker = facts.torch.survey) {
    row("CPU",
        fmt::format("{} kernels, {} thread{}", worker->cpu_kernels, worker->threads, worker->threads == 1 ? "" : "s"));
    if (worker->gpus.empty()) row("GPU", "none in use");
    for (const WorkerSurvey::Gpu& gpu : worker->gpus) {
      row("GPU", fmt::format("{}, {}, {}", to_string(gpu.device), gpu.name, format_bytes(gpu.total_bytes)));
    }
    row("Formats", fmt::format("{}", fmt::join(format_names(*worker), ", ")));
    row("Phonemes", worker->phonemes ? "espeak-ng" : "none");
  }
  row("Memory",
      fmt::format("{} available of {}{}", format_bytes(facts.available_bytes),
                  format_bytes(facts.hardware.memory_bytes), facts.hardware.apple_silicon ? ", unified" : ""));
  row("Cache", fmt::format("{}, {} free", settings.cache.string(), format_bytes(facts.free_disk_bytes)));
}

void print_diagnosis(const Diagnosis& diagnosis) {
  std::size_t width = 0;
  for (const ModelOutlook& outlook : diagnosis.models) width = std::max(width, outlook.model.name.size());
  print_result(fmt::format("\n{:<{}}  {:<10}  {}", "MODEL", width, "STATE", "WILL IT RUN HERE?"));
  for (const auto& [model, route, memory_bytes, obstacle] : diagnosis.models) {
    const std::string verdict = route && obstacle.empty()
                                    ? fmt::format("yes, on {} with {} in about {}", to_string(route->device),
                                                  route->engine, format_bytes(memory_bytes))
                                    : "no: " + obstacle;
    print_result(fmt::format("{:<{}}  {:<10}  {}", model.name, width, state_name(model.state), verdict));
  }
  print_result(fmt::format("\nWith no options, `kinevox say` uses {}.", diagnosis.default_model));
  if (diagnosis.advice.empty()) print_result("There is nothing to do.");
  for (const std::string& step : diagnosis.advice) print_result("- " + step);
}

void doctor(bool json) {
  Runtime runtime = local_runtime();
  const HubSettings& settings = runtime.models().hub().settings();
  const MachineFacts facts = gather_facts(runtime, /*preference=*/{}, /*every_engine=*/true);
  const Diagnosis diagnosis = diagnose(facts);
  if (json) {
    print_as_json(settings, facts, diagnosis);
  } else {
    print_machine(settings, facts);
    print_diagnosis(diagnosis);
  }
  if (!diagnosis.can_speak) throw CLI::RuntimeError(/*exit_code=*/1);
}

}  // namespace

void add_doctor(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("doctor", "Show what is installed, what will run here and what to do");
  const auto json = std::make_shared<bool>();
  verb.add_flag("--json", *json, "Print the report as JSON")->disable_flag_override();
  verb.callback([json] { doctor(*json); });
}

}  // namespace kinevox
