#include "pipelines/ltx/pipeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/memory.h"
#include "base/output_file.h"
#include "base/stopwatch.h"
#include "media/clip_encoder.h"
#include "media/photo.h"
#include "models/ltx/clip.h"
#include "models/ltx/text/duration_head.h"
#include "pipelines/ltx/files.h"
#include "pipelines/ltx/prompt.h"
#include "request/checks.h"
#include "request/device_traits.h"
#include "request/video_words.h"
#include "tensor/engine.h"
#include "tensor/memory.h"
#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

std::vector<Picture> read_photos(const VideoRequest& request) {
  std::vector<Picture> photos;
  photos.reserve(request.images.size());
  for (const ConditioningImage& image : request.images) photos.push_back(read_photo(image.path));
  return photos;
}

// `kept_bytes` are held already, and count as free since the plan counts them as taken.
VideoMemory free_memory(Device device, bool keep_warm, std::int64_t kept_bytes = 0) {
  open_device(device);
  const std::int64_t working_set = allocator_memory(device).recommended;
  return {.device = device,
          .free_bytes = available_memory(device) + kept_bytes,
          .free_host_bytes = available_memory(kHost) + (traits_of(device).unified_memory ? kept_bytes : 0),
          .keep_warm = keep_warm,
          .working_set_bytes = working_set > 0 ? std::optional(working_set) : std::nullopt};
}

PlannedVideo plan(const VideoRequest& request, const std::vector<Picture>& photos, VideoCosts costs, VideoMemory memory,
                  std::optional<double> predicted_seconds = std::nullopt) {
  const VideoFormat format =
      resolve_format(request, photos.empty() ? std::nullopt : std::optional(photos.front().size), predicted_seconds);
  memory.limit = request.memory_limit;
  for (const Picture& photo : photos) costs.photo_pixels += std::int64_t{photo.size.width} * photo.size.height;
  try {
    return {format, plan_video(format, static_cast<int>(photos.size()), costs, memory)};
  } catch (const Error& error) {
    if (!request.predict_seconds) throw;
    throw refusal("seconds", "The model may choose a length of up to 20 seconds. " + error.details().cause,
                  "Give a number of seconds. " + error.details().remedy);
  }
}

void check_duration_head(const VideoRequest& request, const VideoModel& model) {
  if (!request.predict_seconds || model.version == LtxVersion::v2_5) return;
  throw refusal("seconds", fmt::format("{} cannot choose a length from the prompt.", model.name),
                "Give a number of seconds, or use LTX-2.5.");
}

std::vector<ClipImage> prepare_images(const VideoRequest& request, const std::vector<Picture>& photos,
                                      const VideoFormat& format, LtxVersion version) {
  std::vector<ClipImage> images;
  for (std::size_t i = 0; i < photos.size(); ++i) {
    // Each version was trained on frames of its own quality.
    const Picture frame = recompress(photos[i], /*crf=*/version == LtxVersion::v2_3 ? 33 : 18);
    const auto at = [&](Size size) { return from_floats(cover(frame, size), {1, size.height, size.width, 3}, kHost); };
    const ConditioningImage& image = request.images[i];
    images.push_back({.half_size = at({format.width / 2, format.height / 2}),
                      .full_size = at({format.width, format.height}),
                      .frame = image.frame < 0 ? format.frames - 1 : image.frame,
                      .strength = static_cast<float>(image.strength)});
  }
  return images;
}

std::optional<Tiling> tiling_of(const VideoPlan& plan) {
  if (plan.tile_size == 0) return std::nullopt;
  return Tiling{.frames = {80, 24}, .height = {plan.tile_size, 64}, .width = {plan.tile_size, 64}};
}

// What makes the clip again. It names files but not their folders, which are nobody else's business.
std::string recipe(const VideoRequest& request, const std::string& prompt, const VideoModel& model,
                   const VideoFormat& format) {
  nlohmann::ordered_json images = nlohmann::ordered_json::array();
  for (const ConditioningImage& image : request.images) {
    images.push_back(
        {{"file", image.name.value_or(image.path.filename())}, {"frame", image.frame}, {"strength", image.strength}});
  }
  return nlohmann::ordered_json{{"generator", "Kinevox"},  {"model", "ltx-" + version_name(model.version)},
                                {"prompt", prompt},        {"seed", request.seed},
                                {"width", format.width},   {"height", format.height},
                                {"frames", format.frames}, {"fps", to_string(format.fps)},
                                {"images", images}}
      .dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

VideoPhase phase_of(ClipPhase phase) {
  switch (phase) {
    case ClipPhase::encoding_images:
      return VideoPhase::encoding_images;
    case ClipPhase::first_stage:
      return VideoPhase::first_stage;
    case ClipPhase::upscaling:
      return VideoPhase::upscaling;
    case ClipPhase::second_stage:
      return VideoPhase::second_stage;
    case ClipPhase::decoding_sound:
      return VideoPhase::decoding_sound;
    case ClipPhase::decoding_frames:
      break;
  }
  return VideoPhase::decoding_frames;
}

// Makes the clip and encodes it, and adds what happened to `result`.
void render(const PartFiles& files, const ClipJob& job, ClipEncoder& encoder, const VideoEvents& events,
            WarmTransformer& warm, VideoResult& result) {
  const Stopwatch clock;
  std::optional<double> loaded_at, denoised_at;
  const auto progress = [&](ClipPhase phase, double done, int total) {
    if (phase >= ClipPhase::first_stage && !loaded_at) loaded_at = clock.seconds();
    if (phase >= ClipPhase::decoding_sound && !denoised_at) denoised_at = clock.seconds();
    events.progress({phase_of(phase), done, total});
  };
  const auto sound_failed = [&](const Error& error) {
    result.sound = false;
    events.warning(fmt::format("The clip is silent, because its sound failed. {}", error.what()));
  };
  Parts parts = load_in_turn(files, {.resident = result.plan.resident_blocks, .pinned = result.plan.pinned},
                             [&](int done, int total) {
                               events.progress({VideoPhase::loading, static_cast<double>(done), total});
                             });
  if (result.plan.kept_bytes > 0) {
    parts.transformer = [&, load = parts.transformer] {
      if (!warm.network) warm.network = load();
      warm.bytes = result.plan.kept_bytes;
      return warm.network;
    };
  }
  make_clip(parts, job,
            {.progress = progress,
             .sound = [&](const Tensor& samples) { encoder.set_sound(to_floats(samples)); },
             .sound_failed = sound_failed,
             .frames = [&](const Tensor& frames) { encoder.write_frames(to_bytes(to_pixels(frames))); }});
  encoder.finish();
  result.timings.load = loaded_at.value();
  result.timings.denoise = denoised_at.value() - loaded_at.value();
  result.timings.decode = clock.seconds() - denoised_at.value();
}

}  // namespace

PlannedVideo plan_request(const PlanVideoOrder& order) {
  const auto& [request, model, capacity, keep_warm] = order;
  const Device device = request.device.value_or(kHost);
  check_duration_head(request, model);
  check_prompt(request, model);
  const std::vector<Picture> photos = read_photos(request);
  const VideoCosts costs = costs_of(model);
  if (!capacity) return plan(request, photos, costs, free_memory(device, keep_warm));
  return plan(request, photos, costs,
              {.device = device,
               .free_bytes = *capacity,
               .free_host_bytes = measure_memory().total_bytes,
               .keep_warm = keep_warm});
}

VideoResult make_video(const VideoOrder& order, int output, const VideoEvents& events, WarmTransformer& warm) {
  const auto& [request, model, output_name, keep_warm] = order;
  const Stopwatch clock;
  check_duration_head(request, model);
  std::optional<OutputFile> saved;
  if (request.save_embeddings) saved.emplace(*request.save_embeddings);
  std::vector<Picture> photos = read_photos(request);
  const Device device = request.device.value_or(kHost);
  open_device(device);
  const auto cool = [&] { warm = {.file = order.model.transformer, .device = device}; };
  if (warm.file != model.transformer || warm.device != device) cool();
  const PartFiles files = open_part_files(model, device);
  const VideoCosts costs = measure_costs(files);
  PlannedVideo planned = plan(request, photos, costs, free_memory(device, keep_warm, warm.bytes));
  if (planned.plan.kept_bytes == 0) cool();
  if (device != kHost) limit_memory(device, planned.plan.available_bytes);

  const auto [embeddings, encoded] = embed_prompt(request, model, files.transformer, events);
  if (saved) {
    write_embeddings(embeddings, saved->descriptor(), request.save_embeddings->string());
    saved->commit();
  }
  if (request.predict_seconds) {
    planned = plan(request, photos, costs, free_memory(device, keep_warm, warm.bytes),
                   predict_seconds(open_weights(model.duration_head, device), embeddings.text));
    if (planned.plan.kept_bytes == 0) cool();
  }

  const VideoFormat& format = planned.format;
  const ClipJob job{.shape = {format.frames, format.height, format.width, format.fps.value()},
                    .text = embeddings.text,
                    .images = prepare_images(request, std::exchange(photos, {}), format, model.version),
                    .noise = noise_from(Random(request.seed)),
                    .tiling = tiling_of(planned.plan)};
  ClipEncoder encoder(output, output_name, format,
                      request.metadata ? recipe(request, embeddings.prompt, model, format) : "");
  VideoResult result{.model = model.name,
                     .format = format,
                     .plan = planned.plan,
                     .prompt_encoded = encoded,
                     .timings = {.prompt = clock.seconds()}};
  render(files, job, encoder, events, warm, result);
  result.peak_memory_bytes = peak_memory(device);
  return result;
}

}  // namespace kinevox::ltx
