#include "jobs/diagnosis.h"

#include <fmt/core.h>

#include "base/error.h"
#include "hub/choice.h"
#include "hub/wording.h"
#include "jobs/speech_memory.h"
#include "request/video_plan.h"

namespace kinevox {
namespace {

using State = ListedModel::State;

// By the plan for a clip of the default size. The weights are streamed, so their size hardly matters.
void place_video(ModelOutlook& outlook, const WorkerSurvey& worker, const Memory& host) {
  const VideoFormat format = resolve_format({}, /*photo=*/std::nullopt);
  const bool gpu = !worker.gpus.empty();
  const VideoMemory memory{.device = gpu ? worker.gpus.front().device : kHost,
                           .free_bytes = gpu ? worker.gpus.front().total_bytes : host.available_bytes,
                           .free_host_bytes = host.available_bytes};
  try {
    outlook.memory_bytes = plan_video(format, /*images=*/0, VideoCosts(), memory).peak_bytes;
    outlook.device = memory.device;
  } catch (const Error&) {
    outlook.obstacle =
        fmt::format("too little memory on {} for {}x{}", to_string(memory.device), format.width, format.height);
  }
}

ModelOutlook outlook_for(const ListedModel& model, const MachineFacts& facts) {
  const bool piper = model.kind.variant == ModelKind::Variant::piper;
  const bool video = model.kind.variant == ModelKind::Variant::video;
  const std::int64_t file_bytes = model.download_bytes > 0 ? model.download_bytes : model.disk_bytes;
  const auto bytes_on = [&](Device device) { return speech_memory_bytes(model.kind, file_bytes, device, {}); };
  ModelOutlook outlook{.model = model, .memory_bytes = video ? 0 : bytes_on(kHost)};
  const std::int64_t to_download = model.state == State::ready ? 0 : model.download_bytes - model.disk_bytes;

  if (!facts.worker) {
    outlook.obstacle = "the worker does not start";
  } else if (piper && !facts.worker->phonemes) {
    outlook.obstacle = "espeak-ng does not work";
  } else if (to_download > facts.free_disk_bytes) {
    outlook.obstacle = fmt::format("needs {} of free disk", format_bytes(to_download));
  } else if (video) {
    place_video(outlook, *facts.worker, facts.memory);
  } else if (const auto& gpus = facts.worker->gpus;
             !piper && !gpus.empty() && gpus.front().total_bytes >= bytes_on(gpus.front().device)) {
    outlook.device = gpus.front().device;
    outlook.memory_bytes = bytes_on(gpus.front().device);
  } else if (outlook.memory_bytes > facts.memory.available_bytes) {
    outlook.obstacle = fmt::format("needs about {} of free memory", format_bytes(outlook.memory_bytes));
  } else {
    outlook.device = kHost;
  }
  return outlook;
}

std::vector<std::string> advise(const MachineFacts& facts, const Diagnosis& diagnosis) {
  if (!facts.worker) return {facts.worker_failure};
  std::vector<std::string> advice = facts.worker->problems;
  for (const auto& [model, device, memory_bytes, obstacle] : diagnosis.models) {
    const bool is_default = model.name == diagnosis.default_model;
    const bool is_upgrade = model.name == kMainModel && diagnosis.default_model == kStarterVoice;
    const bool outgrows_gpu =
        device == kHost && !facts.worker->gpus.empty() && model.kind.variant != ModelKind::Variant::piper;
    if ((is_default || is_upgrade) && !device) {
      advice.push_back(fmt::format("{} will not run until this is put right: {}.", model.name, obstacle));
    } else if (model.state == State::incomplete) {
      advice.push_back(
          fmt::format("Finish a download with `kinevox pull {0}`, or drop it with `kinevox rm {0}`.", model.name));
    } else if (is_default && model.state == State::absent) {
      advice.push_back(fmt::format("Run `kinevox say \"Hello.\"` to fetch the starter voice ({}) and hear it.",
                                   format_bytes(model.download_bytes)));
    } else if (is_upgrade) {
      advice.push_back(fmt::format("Run `kinevox pull {}` ({}) for the better model.", model.name,
                                   format_bytes(model.download_bytes)));
    } else if (model.state == State::ready && model.kind.variant == ModelKind::Variant::video && !device) {
      advice.push_back(
          fmt::format("Run `kinevox video PROMPT --model {} --dry-run` to learn what size would fit.", model.name));
    } else if (model.state == State::ready && outgrows_gpu) {
      advice.push_back(
          fmt::format("The GPU has too little memory for {}: add `--quantize 8` or `--device cpu`.", model.name));
    }
  }
  return advice;
}

}  // namespace

Diagnosis diagnose(const MachineFacts& facts) {
  Diagnosis diagnosis{.default_model = choose_model({}, facts.models).name};
  for (const ListedModel& model : facts.models) {
    if (model.kind.variant == ModelKind::Variant::codec) continue;
    const ModelOutlook& outlook = diagnosis.models.emplace_back(outlook_for(model, facts));
    if (model.name == diagnosis.default_model) diagnosis.can_speak = outlook.device.has_value();
  }
  diagnosis.advice = advise(facts, diagnosis);
  return diagnosis;
}

}  // namespace kinevox
