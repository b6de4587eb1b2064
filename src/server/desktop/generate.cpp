// POST /api/generate.
#include <algorithm>

#include "request/checks.h"
#include "request/video_limits.h"
#include "server/desktop/clips.h"
#include "server/desktop/fit.h"
#include "server/desktop/loras.h"

namespace kinevox::desktop {
namespace {

// A local model takes a camera's motion only in its prompt. These are in the order of kCameraMotions.
constexpr std::array<std::string_view, kCameraMotions.size()> kCameraWords = {
    "The camera stands on a tripod and never moves.",
    "The focus racks from one depth of the scene to another.",
    "The camera dollies in, gliding towards the subject.",
    "The camera dollies out, gliding away from the subject.",
    "The camera tracks sideways to the left.",
    "The camera tracks sideways to the right.",
    "The camera rises on a crane.",
    "The camera sinks on a crane."};

struct ClipOrder {
  VideoRequest request;  // With what the local model and the cloud share.
  std::string pipeline;
  int resolution = 0;
  bool upright = false;
  int fps = 0;
  std::optional<int> seconds;  // The model chooses, if there is none.
  std::optional<std::string> camera_motion;
  bool sound = false;
  std::optional<std::int64_t> seed;
  std::vector<Lora> loras;  // As the client names them.
};

ClipOrder read_clip_order(Fields& fields, const nlohmann::json& body) {
  ClipOrder order{.request = {.prompt = required_prompt(fields)}};
  if (const auto image = text_of(fields, "imagePath")) order.request.images = {{.path = *image}};
  if (const auto audio = text_of(fields, "audioPath")) order.request.audio = *audio;
  order.pipeline = one_of(fields, "model", kPipelines).value_or("fast");
  order.resolution =
      std::stoi(one_of(fields, "resolution", {"540p", "720p", "1080p", "1440p", "2160p"}).value_or("1080p"));
  order.upright = one_of(fields, "aspectRatio", {"16:9", "9:16"}) == "9:16";
  order.fps = fields.get<int>("fps").value_or(kDefaultFps.numerator);
  if (std::ranges::count(kCloudRates, order.fps) == 0) {
    throw refusal("fps", fmt::format("There is no rate of {} frames a second.", order.fps), "Use 24, 25, 48 or 50.");
  }
  order.seconds = body.contains("duration") ? fields.get<int>("duration") : static_cast<int>(kDefaultSeconds);
  if (order.seconds && std::ranges::count(local_seconds(kDefaultFps.numerator), *order.seconds) == 0) {
    throw refusal("duration", fmt::format("There is no duration of {} seconds.", *order.seconds),
                  "Use 2 to 6, or an even number up to 20.");
  }
  if (fields.get<std::string>("cameraMotion") != "none") {
    order.camera_motion = one_of(fields, "cameraMotion", kCameraMotions);
  }
  order.sound = fields.get<bool>("audio").value_or(false);
  fields.get<std::string>("negativePrompt");
  order.seed = fields.get<std::int64_t>("seed");
  for (Fields& item : fields.items("loras", kMostLoras)) {
    order.loras.push_back({item.require<std::string>("ref"), number_in(item, "scale", 0, 4).value_or(1)});
  }
  return order;
}

http::StatusError not_in_table(std::string cause, std::string remedy) {
  return failure(422, "INVALID_VIDEO_GENERATION_SPEC", std::move(cause), std::move(remedy));
}

VideoRequest for_cloud(const ClipOrder& order) {
  const CloudModel& model = cloud_model(order.pipeline);
  VideoRequest request = order.request;
  request.engine = kCloud;
  request.model = model.name;
  request.resolution = order.resolution;
  request.aspect = order.upright ? Fraction{9, 16} : Fraction{16, 9};
  if (!request.audio) {  // Which decides all of these.
    request.seconds = order.seconds;
    request.predict_seconds = !order.seconds;
    request.fps = {order.fps, 1};
    request.sound = order.sound;
    if (model.camera_motion) request.camera_motion = order.camera_motion;
  }
  try {
    resolve_for_cloud(request);
  } catch (const Error& error) {
    throw not_in_table(error.details().cause, error.details().remedy);
  }
  return request;
}

VideoRequest for_this_machine(const ClipOrder& order, const Backend& backend, const Choices& choices) {
  const std::optional<Size> size = local_size(order.resolution);
  if (order.pipeline != kPipelines.front() || !size) {
    throw not_in_table("Only the LTX cloud has this model or resolution.",
                       "Choose another, or in Settings give an LTX key and choose the LTX API for video.");
  }
  if (order.seconds && std::ranges::count(local_seconds(order.fps), *order.seconds) == 0) {
    throw not_in_table(fmt::format("At {} frames a second, a clip cannot last {} seconds.", order.fps, *order.seconds),
                       "Choose a shorter one, or a lower rate.");
  }
  const Install install = require_install(backend, choices);
  if (!order.seconds && (order.request.audio || install.version->version != LtxVersion::v2_5)) {
    throw not_in_table("Only LTX-2.5 can choose a length, and not for a clip that follows a sound.",
                       "Give a duration.");
  }
  VideoRequest request = order.request;
  make_local(request, install, choices, 500);
  request.size = order.upright ? Size{size->height, size->width} : *size;
  request.fps = {order.fps, 1};
  request.predict_seconds = !order.seconds;
  if (order.seconds) request.frames = frames_of(*order.seconds, order.fps);
  request.seed = order.seed ? static_cast<std::uint64_t>(*order.seed) : backend.seed(choices);
  for (const Lora& lora : order.loras)
    request.loras.push_back({find_lora(choices.models_folder, lora.path), lora.strength});
  return request;
}

// Where Gemma fails, the clip is made from the user's own words, with a warning on its job.
std::vector<std::string> enhance(VideoRequest& request, const Services& services, const std::stop_token& stop) {
  EnhanceRequest asked{.prompt = request.prompt, .model = request.model, .seed = request.seed};
  if (!request.images.empty()) asked.image = request.images.front().path;
  try {
    request.prompt = services.video.enhance(services.settings.preference.applied_to(asked), {}, {.stop = stop});
    return {};
  } catch (const Error& error) {
    if (error.code() == ErrorCode::cancelled) throw;
    return {fmt::format("The prompt was not enhanced. {}", error.what())};
  }
}

Slot::Prepare prepare_local(const ClipOrder& order, const Backend& backend, const Choices& choices) {
  VideoRequest asked = for_this_machine(order, backend, choices);
  const bool enhanced = asked.images.empty() ? choices.enhance_text : choices.enhance_image;
  asked.enhance = enhanced && choices.cloud_text;
  return [&backend, asked, enhanced, motion = order.camera_motion](Inputs& inputs, const std::stop_token& stop) {
    VideoRequest request = asked;
    std::vector<std::string> warnings;
    if (enhanced && !request.enhance) {
      prepare_clip(request, inputs, backend.services, stop);  // So that a refusal does not wait for Gemma.
      warnings = enhance(request, backend.services, stop);
    }
    if (motion) {
      request.prompt += " ";
      request.prompt += kCameraWords.at(std::ranges::find(kCameraMotions, *motion) - kCameraMotions.begin());
    }
    NewJob job = prepare_clip(request, inputs, backend.services, stop);
    job.warnings = warnings;
    return std::vector{job};
  };
}

Json generate_clip(const http::Request& request, const Backend& backend) {
  const ClipOrder order = read_body(request, read_clip_order);
  const Choices choices = backend.choices();
  const Slot::Prepare prepare = choices.cloud_video ? prepare_as_given(for_cloud(order), backend.services)
                                                    : prepare_local(order, backend, choices);
  return clip_answer(backend.slot.make("ltx2_video", prepare, request.stop()), /*with_size=*/true);
}

}  // namespace

void add_clip_routes(http::Routes& routes, const Backend& backend) {
  serve(routes, operation("POST", "/api/generate"),
        [&](const http::Request& request) { return generate_clip(request, backend); });
}

}  // namespace kinevox::desktop
