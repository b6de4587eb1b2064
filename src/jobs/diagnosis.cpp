#include "jobs/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "hub/choice.h"
#include "hub/wording.h"
#include "jobs/speech_memory.h"
#include "request/device_traits.h"
#include "request/image_plan.h"
#include "request/image_rules.h"
#include "request/video_plan.h"

namespace kinevox {
namespace {

using State = ListedModel::State;

std::int64_t speech_bytes(const ListedModel& model, Device device) {
  return speech_memory_bytes(model.kind, model.download_bytes > 0 ? model.download_bytes : model.disk_bytes, device,
                             {});
}

// Whisper is routed, and its memory reckoned, as speech is.
bool sits_as_speech(ModelKind kind) { return kind.is_speech() || kind.variant == ModelKind::Variant::whisper; }

Route route_of(const ListedModel& model, const MachineFacts& facts) {
  Workload workload = facts.preference.applied_to(
      Workload{.task = task_of(model.kind), .model = model.name, .on_disk = model.state == State::ready});
  if (sits_as_speech(model.kind)) {
    workload.gpu_bytes = speech_bytes(model, facts.hardware.usual_gpu());
  } else if (const auto found = facts.video_quantization.find(model.name); found != facts.video_quantization.end()) {
    workload.quantization = found->second;
  }
  return choose_route(workload, facts.hardware, [&](const std::string& name, bool /*with_gpus*/) {
    const auto& [survey, failure] = facts.engine(name);
    if (!survey) throw Error({.code = ErrorCode::unavailable, .cause = failure});
    return idle_engine(*survey);
  });
}

std::string in_few_words(const Error& refusal, const Preference& preference) {
  const std::string& field = refusal.details().field;
  if (field == "allow_low_memory") {
    return fmt::format("needs {} GB of unified memory, or --allow-low-memory", kLeastUnifiedGibibytes);
  }
  if (field == "device") return fmt::format("there is no usable {}", to_string(preference.device.value_or(kHost)));
  return field == "engine" ? refusal.details().cause : "the worker does not start";
}

// By the plan for a clip or an image of the default size. The weights are streamed, so their size hardly matters.
void plan_default(ModelOutlook& outlook, Device device, const WorkerSurvey& worker, std::int64_t available_bytes) {
  const bool image = outlook.model.kind.variant == ModelKind::Variant::image;
  const VideoFormat format = resolve_format({}, /*photo=*/std::nullopt);
  const Size size = image ? resolve_size(ImageRequest{}, /*photo=*/std::nullopt) : Size{format.width, format.height};
  const auto gpu = std::ranges::find(worker.gpus, device, &WorkerSurvey::Gpu::device);
  const VideoMemory memory{.device = device,
                           .free_bytes = gpu != worker.gpus.end() ? gpu->total_bytes : available_bytes,
                           .free_host_bytes = available_bytes};
  try {
    outlook.memory_bytes = image ? plan_image(size, ImageCosts(), memory).memory.peak_bytes
                                 : plan_video(format, /*images=*/0, VideoCosts(), memory).peak_bytes;
  } catch (const Error&) {
    outlook.obstacle = fmt::format("too little memory on {} for {}x{}", to_string(device), size.width, size.height);
  }
}

ModelOutlook outlook_for(const ListedModel& model, const MachineFacts& facts) {
  const bool speech = sits_as_speech(model.kind);
  ModelOutlook outlook{.model = model, .memory_bytes = speech ? speech_bytes(model, kHost) : 0};
  Route route;
  try {
    outlook.route = route = route_of(model, facts);
  } catch (const Error& error) {
    outlook.obstacle = in_few_words(error, facts.preference);
    return outlook;
  }
  const WorkerSurvey worker = facts.engine(route.engine).survey.value_or(WorkerSurvey{});
  const std::int64_t to_download = model.state == State::ready ? 0 : model.download_bytes - model.disk_bytes;
  if (speech) outlook.memory_bytes = speech_bytes(model, route.device);

  if (model.kind.variant == ModelKind::Variant::piper && !worker.phonemes) {
    outlook.obstacle = "espeak-ng does not work";
  } else if (to_download > facts.free_disk_bytes) {
    outlook.obstacle = fmt::format("needs {} of free disk", format_bytes(to_download));
  } else if (!speech) {
    plan_default(outlook, route.device, worker, facts.available_bytes);
  } else if (route.must_queue) {
    outlook.obstacle = fmt::format("too little memory on {}", to_string(route.device));
  } else if (traits_of(route.device).unified_memory && outlook.memory_bytes > facts.available_bytes) {
    outlook.obstacle = fmt::format("needs about {} of free memory", format_bytes(outlook.memory_bytes));
  }
  return outlook;
}

// Why auto passes over MLX on a machine that it is meant for. Empty if it does not.
std::string trouble_with_mlx(const MachineFacts& facts) {
  if (!facts.hardware.apple_silicon) return "";
  return facts.mlx.survey ? objection_to_mlx(idle_engine(*facts.mlx.survey)) : facts.mlx.failure;
}

std::vector<std::string> advise(const MachineFacts& facts, const Diagnosis& diagnosis) {
  if (!facts.torch.survey) return {facts.torch.failure};
  std::vector<std::string> advice = facts.torch.survey->problems;
  if (const std::string trouble = trouble_with_mlx(facts); !trouble.empty()) {
    advice.push_back("Torch does the work of MLX. " + trouble);
  }
  for (const ModelOutlook& outlook : diagnosis.models) {
    const ListedModel& model = outlook.model;
    const std::optional<Device> device = outlook.device();
    const bool is_default = model.name == diagnosis.default_model;
    const bool is_upgrade = model.name == kMainModel && diagnosis.default_model == kStarterVoice;
    const bool outgrows_gpu = device == kHost && !facts.torch.survey->gpus.empty() && model.kind.is_speech() &&
                              model.kind.variant != ModelKind::Variant::piper;
    if ((is_default || is_upgrade) && !device) {
      advice.push_back(fmt::format("{} will not run until this is put right: {}.", model.name, outlook.obstacle));
    } else if (model.state == State::incomplete) {
      advice.push_back(
          fmt::format("Finish a download with `kinevox pull {0}`, or drop it with `kinevox rm {0}`.", model.name));
    } else if (is_default && model.state == State::absent) {
      advice.push_back(fmt::format("Run `kinevox say \"Hello.\"` to fetch the starter voice ({}) and hear it.",
                                   format_bytes(model.download_bytes)));
    } else if (is_upgrade) {
      advice.push_back(fmt::format("Run `kinevox pull {}` ({}) for the better model.", model.name,
                                   format_bytes(model.download_bytes)));
    } else if (model.state == State::ready && !sits_as_speech(model.kind) && !device) {
      advice.push_back(fmt::format("Run `kinevox {} PROMPT --model {} --dry-run` to learn what size would fit.",
                                   to_string(model.kind.variant), model.name));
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
    if (model.kind.variant == ModelKind::Variant::codec || model.kind.variant == ModelKind::Variant::control) continue;
    const ModelOutlook& outlook = diagnosis.models.emplace_back(outlook_for(model, facts));
    if (model.name == diagnosis.default_model) diagnosis.can_speak = outlook.device().has_value();
  }
  diagnosis.advice = advise(facts, diagnosis);
  return diagnosis;
}

}  // namespace kinevox
