#include "pipelines/ltx/adapters.h"

#include <algorithm>
#include <filesystem>

namespace kinevox::ltx {
namespace {

// Of the published ones.
constexpr std::int64_t kDistilledValues = 3'800'000'000, kControlValues = 330'000'000;
constexpr ReferenceScale kControlScale = {.space = 2};

std::int64_t values_of(const std::vector<WeightedLora>& loras) {
  std::int64_t values = 0;
  for (const WeightedLora& lora : loras) values += lora.file->values();
  return values;
}

}  // namespace

Adapters open_adapters(const VideoRequest& request, const VideoModel& model, const Weights& checkpoint) {
  Adapters adapters;
  const auto open = [&](const Lora& lora, const std::string& field) -> WeightedLora {
    const std::string name = lora.name.value_or(lora.path.filename());
    const auto file = open_lora(lora.path, checkpoint, name, field);
    adapters.matches.push_back({name, lora.strength, file->matched(), file->tensors()});
    return {file, static_cast<float>(lora.strength)};
  };
  for (const Lora& lora : request.loras) adapters.every_stage.push_back(open(lora, "lora"));
  if (request.control) {
    adapters.control = {open(request.control->lora.value_or(Lora{model.control_lora}), "control_lora")};
    adapters.scale = reference_scale(*adapters.control.front().file);
  }
  if (model.guided && !request.retake && !request.extension) {  // Those two have no second stage.
    adapters.distilled = {{open_lora(model.distilled_lora, checkpoint, model.distilled_lora.filename(), "model")}};
  }
  adapters.values =
      values_of(adapters.every_stage) + std::max(values_of(adapters.control), values_of(adapters.distilled));
  return adapters;
}

Adapters estimate_adapters(const VideoRequest& request, const VideoModel& model) {
  Adapters adapters;
  if (request.control) adapters = {.scale = kControlScale, .values = kControlValues};
  if (model.guided && !request.retake && !request.extension) adapters.values = kDistilledValues;
  for (const Lora& lora : request.loras) {
    adapters.values += static_cast<std::int64_t>(std::filesystem::file_size(lora.path)) / 2;
  }
  return adapters;
}

}  // namespace kinevox::ltx
