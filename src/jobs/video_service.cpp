#include "jobs/video_service.h"

#include <algorithm>

#include "hub/ltx_cloud.h"
#include "hub/video_needs.h"
#include "jobs/cloud/clip.h"
#include "jobs/cloud/embeddings.h"
#include "jobs/cloud/outline.h"
#include "jobs/enhancer_choice.h"
#include "jobs/input_check.h"
#include "jobs/render_seat.h"
#include "request/cloud.h"
#include "request/video_words.h"

namespace kinevox {
namespace {

constexpr std::int64_t kEnhancerBytes = 28'000'000'000;  // Gemma 3 in bf16, with its cache.

std::string model_name(const VideoRequest& request, const Models& models) {
  return request.model ? *request.model : models.default_video();
}

// As the other programs that share the lease call it, where they have such work.
std::string workload_of(const VideoRequest& request, const VideoModel& model) {
  if (kind_of(request) != "video") return std::string(kind_of(request));
  if (request.control) return "ic_lora:" + std::string(to_string(request.control->type));
  if (request.audio) return "audio_to_video";
  return std::string(model.guided ? "guided" : "fast") + (request.images.empty() ? "_t2v" : "_i2v");
}

template <class Work>
auto with_cloud_on_offer(const VideoRequest& request, const Work& work) {
  try {
    return work();
  } catch (const WorkerLost& lost) {
    if (!is_beyond_this_machine(lost)) throw;
    throw WorkerLost(offering_cloud(lost, request).details());
  } catch (const Error& error) {
    if (!is_beyond_this_machine(error)) throw;
    throw offering_cloud(error, request);
  }
}

bool enhances_here(const VideoRequest& request) { return request.enhance && !request.cloud_embeddings; }

EnhanceOrder enhancement_of(const VideoOrder& clip, const Models& models) {
  const VideoRequest& request = clip.request;
  using Purpose = EnhanceRequest::Purpose;
  const bool has_own = clip.model.version == LtxVersion::v2_3;
  EnhanceOrder order{.request = {.prompt = request.prompt,
                                 .purpose = request.control ? Purpose::controlled_clip : Purpose::clip,
                                 .seed = request.seed,
                                 .device = request.device,
                                 .quantize = request.quantize_text,
                                 .memory_limit = request.memory_limit},
                     .model = has_own ? clip.model : find_enhancer(models, std::nullopt)};
  const auto first = std::ranges::find(request.images, 0, &ConditioningImage::frame);
  if (first != request.images.end()) order.request.image = first->path;
  return order;
}

}  // namespace

VideoOutline VideoService::outline(const VideoRequest& request, const std::stop_token& stop, Booking* booking) const {
  validate(request);
  for (const InputFile& input : input_files(request)) check_input(input);
  if (is_for_cloud(request)) return outline_in_cloud(runtime_, request, stop);

  const Models& models = runtime_.models();
  if (request.cloud_embeddings) cloud_access(models.hub().settings());
  const VideoModel model = models.find_video(model_name(request, models), needs_of(request));
  if (request.cloud_embeddings && !model.transformer.empty()) check_known_to_cloud(model);
  if (enhances_here(request) && model.version != LtxVersion::v2_3) find_enhancer(models, std::nullopt);
  return with_cloud_on_offer(request, [&] {
    const auto [route, planned] = route_and_plan(runtime_, PlanVideoOrder{request, model}, stop, booking);
    return VideoOutline{.model = model.name, .on_disk = !model.transformer.empty(), .planned = planned, .route = route};
  });
}

VideoModel VideoService::fetch(const VideoRequest& request) const {
  try {
    return runtime_.models().video(model_name(request, runtime_.models()), needs_of(request));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::disk_full) throw;
    throw offering_cloud(error, request);
  }
}

VideoResult VideoService::make(const VideoRequest& request, int output, const std::string& output_name,
                               const VideoJobEvents& events, const Run& run) const {
  Booking booking;
  const VideoOutline outlined = outline(request, run.stop, &booking);
  const Route& route = outlined.route;
  announce(route, events.video, run);
  events.planned(outlined);
  if (is_for_cloud(request)) return make_in_cloud(runtime_, request, outlined, output, output_name, events, run);

  VideoOrder order{request, fetch(request), output_name, stays_warm(runtime_, route)};
  order.request.device = route.device;
  std::optional<HeldFile> embeddings;
  if (request.cloud_embeddings) {
    events.video.progress({.phase = VideoPhase::waiting_for_cloud, .total = 0});
    embeddings = embed_in_cloud(runtime_, request, order.model, route, run.stop);
    order.request.embeddings = embeddings->path();
  }
  const RenderSeat seat(runtime_, route,
                        {outlined.model, workload_of(request, order.model), outlined.planned.plan.peak_bytes}, run);
  return with_cloud_on_offer(request, [&] {
    std::optional<std::string> enhanced;
    if (enhances_here(request)) {
      enhanced = seat->enhance(enhancement_of(order, runtime_.models()), events.video, seat.control()).text;
      order.request.prompt = *enhanced;
    }
    VideoResult result = seat->make_video(order, output, seat.relaying(events.video), seat.control());
    result.enhanced_prompt = enhanced;
    return result;
  });
}

std::string VideoService::enhance(const EnhanceRequest& request, const VideoEvents& events, const Run& run) const {
  VideoRequest clip{.prompt = request.prompt};  // Which is checked, and routed, as one for a clip.
  clip.device = request.device;
  clip.engine = request.engine;
  clip.memory_limit = request.memory_limit;
  clip.allow_low_memory = request.allow_low_memory;
  validate(clip);
  if (request.image) check_input({"image", *request.image});

  EnhanceOrder order{request, find_enhancer(runtime_.models(), request.model)};
  Booking booking;
  const Route route = runtime_.route(clip, order.model, &booking);
  run.events.routed(route);
  order.request.device = route.device;

  // The worker plans for what is free once it has the device. This only decides how many idle workers make way.
  const std::int64_t bytes = std::min(kEnhancerBytes, runtime_.total_bytes(route) / 2);
  const RenderSeat seat(runtime_, route, {order.model.name, "prompt_enhancement", bytes}, run);
  return seat->enhance(order, events, seat.control()).text;
}

}  // namespace kinevox
