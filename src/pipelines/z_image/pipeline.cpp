#include "pipelines/z_image/pipeline.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/stopwatch.h"
#include "media/photo.h"
#include "media/still_encoder.h"
#include "pipelines/free_memory.h"
#include "pipelines/z_image/photo.h"
#include "pipelines/z_image/prompt.h"
#include "request/image_rules.h"

namespace kinevox::z_image {
namespace {

std::optional<Picture> photo_of(const ImageRequest& request) {
  return request.image ? std::optional(read_photo(*request.image)) : std::nullopt;
}

Size size_for(const ImageRequest& request, const std::optional<Picture>& photo) {
  return resolve_size(request, photo ? std::optional(photo->size) : std::nullopt);
}

ImagePlan plan_for(const ImageRequest& request, Size size, const ImageCosts& costs, VideoMemory memory) {
  memory.limit = request.memory_limit;
  return plan_image(size, costs, memory);
}

// An order that broke off may have loaded less than its plan would keep.
std::int64_t held_bytes(const WarmModel& warm) {
  const std::int64_t encoder = warm.plan.kept_encoder_bytes;
  return (warm.parts.prompt_encoder ? encoder : 0) +
         (warm.parts.transformer ? warm.plan.memory.kept_bytes - encoder : 0);
}

// What makes the image again, with the photo if there was one.
std::string recipe(const ImageRequest& request, const PlannedImage& planned) {
  nlohmann::ordered_json fields = {{"generator", "Kinevox"},      {"model", "z-image-turbo"},
                                   {"prompt", request.prompt},    {"seed", request.seed},
                                   {"width", planned.size.width}, {"height", planned.size.height},
                                   {"steps", planned.steps}};
  if (request.image) fields["strength"] = request.strength.value_or(kDefaultImageStrength);
  return fields.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

double& timing_of(VideoPhase phase, VideoTimings& timings) {
  if (phase == VideoPhase::encoding_prompt) return timings.prompt;
  if (phase == VideoPhase::denoising) return timings.denoise;
  return phase == VideoPhase::writing ? timings.decode : timings.load;
}

}  // namespace

PlannedImage plan_request(const PlanImageOrder& order) {
  const auto& [request, model, capacity, keep_warm] = order;
  validate(request);
  ImageCosts costs;
  if (!model.folder.empty()) {
    costs = measure_costs(open_checkpoint(model.folder, kHost));
    tokenize(request.prompt, model.folder);
  }
  const Device device = request.device.value_or(kHost);
  const Size size = size_for(request, photo_of(request));
  const VideoMemory memory = capacity ? memory_of(device, keep_warm, *capacity) : free_memory(device, keep_warm);
  return {size, request.steps.value_or(kDefaultImageSteps), plan_for(request, size, costs, memory).memory};
}

ImageResult write_image(const ImageOrder& order, int output, const VideoEvents& events, WarmModel& warm) {
  const auto& [request, model, output_name, keep_warm] = order;
  ImageResult result{.model = model.name};
  Stopwatch clock;
  double* timing = &result.timings.prompt;
  const auto progress = [&](const VideoProgress& now) {
    *timing += std::exchange(clock, {}).seconds();
    timing = &timing_of(now.phase, result.timings);
    events.progress(now);
  };

  validate(request);
  std::optional<Picture> photo = photo_of(request);
  const Size size = size_for(request, photo);
  if (photo && photo->size != size && !request.size && !request.aspect) {
    events.warning(fmt::format("The image has more pixels than Z-Image's 2048x2048, so the result is {}x{}.",
                               size.width, size.height));
  }
  const Device device = request.device.value_or(kHost);
  const Checkpoint checkpoint = open_checkpoint(model.folder, device);
  if (warm.folder != model.folder || warm.plan.memory.device != device) warm = {.folder = model.folder};
  const ImageJob job{
      .ids = tokenize(request.prompt, model.folder),
      .size = padded_size(size),
      .steps = request.steps.value_or(kDefaultImageSteps),
      .picture = photo ? to_canvas(*std::exchange(photo, std::nullopt), size) : Tensor(),
      .skipped_steps = skipped_steps(request),
      .seed = request.seed,
      .plan = plan_for(request, size, measure_costs(checkpoint), free_memory(device, keep_warm, held_bytes(warm)))};
  warm.plan = job.plan;
  result.planned = {size, job.steps, job.plan.memory};
  if (device != kHost) limit_memory(device, job.plan.memory.available_bytes);

  const Picture picture = from_canvas(make_image(checkpoint, job, warm.parts, progress), size);
  const StillOptions options{.format = request.format,
                             .quality = request.quality,
                             .recipe = request.metadata ? recipe(request, result.planned) : ""};
  write_all(output, encode_still(picture, options), output_name);
  progress({.phase = VideoPhase::writing, .done = 1, .fraction = 1});
  result.peak_memory_bytes = peak_memory(device);
  return result;
}

}  // namespace kinevox::z_image
