#include "pipelines/ltx/pipeline.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/memory.h"
#include "base/output_file.h"
#include "base/stopwatch.h"
#include "models/ltx/early_load.h"
#include "models/ltx/text/duration_head.h"
#include "pipelines/free_memory.h"
#include "pipelines/ltx/files.h"
#include "pipelines/ltx/production.h"
#include "pipelines/ltx/prompt.h"
#include "pipelines/ltx/recipe.h"
#include "request/video_checks.h"
#include "request/video_limits.h"
#include "tensor/engine.h"
#include "tensor/memory.h"

namespace kinevox::ltx {
namespace {

ClipGuidance guidance_of(const kinevox::Guidance& given, const Both<Tensor>& negative_text, const Adapters& adapters) {
  Guidance mix{.negative_text = negative_text};
  auto& [video, audio] = mix.scales;
  video.cfg = given.cfg_scale.value_or(video.cfg);
  audio.cfg = given.audio_cfg_scale.value_or(audio.cfg);
  video.stg = given.stg_scale.value_or(video.stg);
  audio.stg = given.stg_scale.value_or(audio.stg);
  return {.steps = given.steps.value_or(kDefaultSteps), .mix = mix, .distilled_lora = adapters.distilled};
}

VideoWork work_of(const VideoRequest& request, const VideoModel& model, const Layout& layout) {
  VideoWork work{.one_stage = request.retake || request.extension || (request.control && request.control->one_stage),
                 .written_frames = kind_of(request) == "video" ? 0 : layout.timeline.frames};
  work.reads_source = work.one_stage || request.audio || request.control;
  for (const VideoWindow& window : layout.windows) work.parts.push_back(window.frames);
  if (model.guided) {
    work.passes = request.guidance.steps.value_or(kDefaultSteps) *
                  (2 + uses_negative_prompt(request) + (request.guidance.stg_scale != 0));
  }
  return work;
}

void warn(const Layout& layout, const Adapters& adapters, const VideoEvents& events) {
  for (const std::string& warning : layout.warnings) events.warning(warning);
  for (const LoraMatch& lora : adapters.matches) {
    if (lora.matched == lora.tensors) continue;
    events.warning(fmt::format("Only {} of the {} tensors in {} match the transformer. The others have no effect.",
                               lora.matched, lora.tensors, lora.name));
  }
}

// A Mac's GPU shares its memory with all else that runs, so there only the transformer is kept.
VideoMemory keeping_all(VideoMemory memory) {
  memory.keep_all = memory.keep_warm && memory.device != kMetal;
  return memory;
}

}  // namespace

PlannedVideo plan_request(const PlanVideoOrder& order) {
  const auto& [request, model, capacity, keep_warm] = order;
  const Device device = request.device.value_or(kHost);
  check_model(request, model);
  check_prompt(request, model);
  const Inputs inputs = open_inputs(request);
  const Adapters adapters = model.transformer.empty()
                                ? estimate_adapters(request, model)
                                : open_adapters(request, model, open_part_files(model, kHost).transformer);
  const VideoMemory memory = capacity ? memory_of(device, keep_warm, *capacity) : free_memory(device, keep_warm);
  return lay_out(request, model, inputs, adapters, costs_of(model, request.quantize), keeping_all(memory)).planned;
}

VideoResult make_video(const VideoOrder& order, int output, const VideoEvents& events, WarmModel& warm) {
  const VideoRequest& request = order.request;
  const VideoModel& model = order.model;
  const Stopwatch clock;
  check_model(request, model);
  std::optional<OutputFile> saved;
  if (request.save_embeddings) saved.emplace(*request.save_embeddings);
  Inputs inputs = open_inputs(request);
  const Device device = request.device.value_or(kHost);
  open_device(device);
  const PartFiles files = open_part_files(model, device, request.quantize);
  const VideoCosts costs = measure_costs(files);
  const WarmModel::Key key = {
      {model.transformer, model.video_vae, model.audio_vae, model.upscaler}, device, costs.quantization};
  const auto cool = [&] { warm = {.key = key}; };
  if (warm.key != key) cool();
  const Adapters adapters = open_adapters(request, model, files.transformer);
  const auto plan = [&](std::optional<double> predicted_seconds) {
    // The plan's figures may be above what is really held.
    const std::int64_t held =
        std::min(warm.held_bytes(), device == kHost ? resident_bytes() : allocator_memory(device).active);
    Layout layout = lay_out(request, model, inputs, adapters, costs,
                            keeping_all(free_memory(device, order.keep_warm, held)), predicted_seconds);
    if (layout.planned.plan.kept_bytes == 0) cool();
    warm.text_bytes = layout.planned.plan.kept_text_bytes;
    if (warm.text_bytes == 0) {
      warm.text = {};
      warm.finishers = {};
    }
    return layout;
  };
  Layout layout = plan(std::nullopt);
  if (device != kHost) limit_memory(device, layout.planned.plan.available_bytes);
  warn(layout, adapters, events);

  std::unique_ptr<EarlyLoad> early;
  if (layout.planned.plan.loads_ahead && !warm.transformer) {
    early = std::make_unique<EarlyLoad>(files, residency_of(layout.planned.plan));
  }
  VideoMeter meter(work_of(request, model, layout));
  const auto progress = [&](double share) { events.progress(meter.measure(VideoPhase::encoding_prompt, share, 1)); };
  const auto [embeddings, negative, encoded] = embed_prompts(
      request, model, files.transformer, warm.text_bytes > 0 ? &warm.text : nullptr, progress, events.warning);
  if (saved) {
    write_embeddings(embeddings, saved->descriptor(), request.save_embeddings->string());
    saved->commit();
  }
  if (request.predict_seconds)
    layout = plan(predict_seconds(open_weights(model.duration_head, device), embeddings.text));

  VideoResult result{
      .model = model.name, .planned = layout.planned, .loras = adapters.matches, .prompt_encoded = encoded};
  const double prompt_seconds = clock.seconds();
  ClipJob common{.text = embeddings.text, .loras = adapters.every_stage};
  if (model.guided) common.guidance = guidance_of(request.guidance, negative, adapters);
  Renderer renderer(files, layout, std::move(common), request.seed, meter, events, warm, std::move(early));
  const Production production{order,
                              inputs,
                              adapters,
                              layout,
                              events,
                              output,
                              request.metadata ? recipe(request, embeddings.prompt, model, result) : ""};
  (inputs.clip ? edit : generate)(production, renderer, result);
  if (!order.keep_warm) cool();  // It was kept only from part to part.

  result.timings = renderer.timings();
  result.timings.prompt = prompt_seconds;
  result.peak_memory_bytes = peak_memory(device);
  return result;
}

}  // namespace kinevox::ltx
