// The IC-LoRA routes: a clip that follows a control video, and a preview of what is drawn from a frame.
#include <algorithm>
#include <cmath>

#include "jobs/input_check.h"
#include "request/checks.h"
#include "request/video_limits.h"
#include "request/video_words.h"
#include "server/base64.h"
#include "server/desktop/clips.h"
#include "server/desktop/loras.h"

namespace kinevox::desktop {
namespace {

namespace fs = std::filesystem;

constexpr int kCanvasWidth = 768, kCanvasGrid = 128;
constexpr int kPreviewSide = 1920;
constexpr double kLatestSeconds = 1e6;

// What a library's entry may have defaults for, under the same names.
struct Tuning {
  double strength = 1;
  double lora_strength = 1;
  bool skip_second_stage = false;
  bool lora_to_the_end = false;
  double factor = 2;
  std::string sound = "generated";

  void read(Fields& fields) {
    strength = fields.get<double>("conditioning_strength").value_or(strength);
    lora_strength = number_in(fields, "lora_strength", 0, 2).value_or(lora_strength);
    skip_second_stage = fields.get<bool>("skip_stage_2").value_or(skip_second_stage);
    lora_to_the_end = fields.get<bool>("use_lora_in_stage_2").value_or(lora_to_the_end);
    factor = number_in(fields, "resolution_factor", 0, 2).value_or(factor);
    sound = one_of(fields, "audio_mode", {"generated", "source", "off"}).value_or(sound);
  }
};

struct ControlOrder {
  VideoRequest request;
  Tuning tuning;
  fs::path sound_source;
  std::optional<Size> size;
  std::optional<double> highest_fps;
};

fs::path required_path(Fields& fields, const char* name) {
  if (const auto path = text_of(fields, name)) return *path;
  throw failure(400, "", fmt::format("This kind of conditioning needs '{}'.", name), "Give it.");
}

void read_library_choice(Fields& fields, const LibraryItem& item, ControlOrder& order) {
  const Json& entry = item.entry;
  const Json& variants = entry["download"]["variants"];
  const std::optional<std::string> id = text_of(fields, "variant_id");
  const auto variant = std::ranges::find_if(variants, [&](const Json& each) { return !id || each["id"] == *id; });
  if (variant == variants.end()) {
    throw failure(404, "UNKNOWN_DOWNLOAD_VARIANT", "That variant is not in the models folder.", "Choose another.");
  }
  if (!entry["preprocessing"].empty()) {
    throw not_offered(
        "This IC-LoRA needs its control video built from a photo or on a canvas, which Kinevox does not do.",
        "Make that video elsewhere, and use it with Custom IC-LoRA.");
  }
  Fields defaults{nlohmann::json(entry["default_settings"])};
  order.tuning.read(defaults);
  order.sound_source = required_path(fields, "input_path");
  order.request.control = {.video = order.sound_source, .lora = Lora{item.files.at(variant - variants.begin())}};
  order.highest_fps.reset();
  if (entry["allows_reference_image"] != true) order.request.images.clear();
  if (entry["allows_empty_prompt"] == true && order.request.prompt.empty()) order.request.prompt = kPlainPrompt;
}

ControlOrder read_control_order(Fields& fields, const Choices& choices) {
  fields.require<std::string>("prompt");
  fields.require<std::string>("conditioning_type");
  const std::string type = *one_of(fields, "conditioning_type", {"canny", "depth", "custom"});
  ControlOrder order{.request = {.prompt = text_of(fields, "prompt").value_or("")}};
  for (Fields& item : fields.items("images", kMostImages)) {
    order.request.images.push_back({.path = item.require<std::string>("path"),
                                    .frame = item.get<int>("frame").value_or(0),
                                    .strength = item.get<double>("strength").value_or(1)});
  }
  if (std::optional<Fields> size = fields.object("resolution")) {
    order.size = {size->require<int>("width"), size->require<int>("height")};
  }
  order.highest_fps = number_in(fields, "fps_override", 1, 1000);
  if (const auto id = text_of(fields, "ic_lora_id")) {
    read_library_choice(fields, library_item(choices.models_folder, /*ic_lora=*/true, *id, "UNKNOWN_IC_LORA"), order);
  } else if (type == "custom") {
    order.request.control = {.video = required_path(fields, "control_video_path"),
                             .lora = Lora{find_lora(choices.models_folder, required_path(fields, "custom_lora_ref"))}};
    order.sound_source = text_of(fields, "video_path").value_or(order.request.control->video);
  } else {
    order.sound_source = required_path(fields, "video_path");
    order.request.control = {.video = order.sound_source, .type = parse_control_type(type)};
  }
  order.tuning.read(fields);
  if (order.tuning.strength > 1) {  // The client offers up to 2, which would give the control a negative noise level.
    throw not_offered("At a conditioning strength of 1 the video is given in full, and Kinevox goes no higher.",
                      "Choose 1 or less, or raise the LoRA's strength.");
  }
  order.request.sound = order.tuning.sound != "off";
  return order;
}

MediaInfo describe(const InputFile& input, const Services& services, const std::stop_token& stop) {
  check_input(input);
  return services.runtime.workers().clerk(kTorch)->describe({input.path}, {.stop = stop, .may_kill = false});
}

// As the application's own backend chooses it.
Size size_for(const ControlOrder& order, Size source) {
  const Tuning& tuning = order.tuning;
  const auto nearest = [](double side) { return kCanvasGrid * std::max<int>(1, std::nearbyint(side / kCanvasGrid)); };
  const auto below = [](int side, int most) { return kCanvasGrid * std::max(1, std::min(side, most) / kCanvasGrid); };
  const Size canvas{kCanvasWidth, nearest(1.0 * kCanvasWidth * source.height / source.width)};
  if (tuning.skip_second_stage) {
    if (tuning.factor == 0) return nearest_size(source);
    return {nearest(canvas.width * tuning.factor) / 2, nearest(canvas.height * tuning.factor) / 2};
  }
  if (!tuning.lora_to_the_end) return canvas;
  const Size asked = order.size.value_or(source);
  return {below(asked.width, source.width), below(asked.height, source.height)};
}

// Fills in what depends on the files.
VideoRequest settle(const ControlOrder& order, const Services& services, const std::stop_token& stop) {
  VideoRequest request = order.request;
  const MediaInfo footage = describe({"control", request.control->video}, services, stop);
  if (!footage.fps) throw refusal("control", request.control->video.string() + " is not a video.", "Give one.");
  request.size = size_for(order, *footage.size);
  if (order.highest_fps && *order.highest_fps < std::min<double>(footage.fps->value(), kHighestFps)) {
    request.fps = parse_fps(fmt::format("{:.3f}", *order.highest_fps));
  }
  if (order.tuning.sound == "source" && describe({"audio", order.sound_source}, services, stop).sound) {
    request.audio = order.sound_source;
    request.seconds = footage.duration;
  }
  return request;
}

// The built-in IC-LoRA's strength can only be given with its file.
VideoModel with_control(const Install& install, const Services& services) {
  if (install.version->version == LtxVersion::v2_3) {
    return services.runtime.models().find_video(install.model, {.text_encoder = false, .control_lora = true});
  }
  throw failure(409, "UNSUPPORTED_IC_LORA", "Edges and depth are followed only by LTX-2.3.", "Choose it in Settings.");
}

Json generate_controlled(const http::Request& request, const Backend& backend) {
  const Choices choices = backend.choices();
  ControlOrder order = read_body(request, [&](Fields& fields) { return read_control_order(fields, choices); });
  const Install install = require_install(backend, choices);
  Control& control = *order.request.control;
  if (!control.lora) control.lora = {with_control(install, backend.services).control_lora};
  control.lora->strength = order.tuning.lora_strength;
  control.strength = order.tuning.strength;
  control.one_stage = order.tuning.skip_second_stage || order.tuning.lora_to_the_end;
  make_local(order.request, install, choices, 500);
  order.request.seed = backend.seed(choices);
  order.request.enhance = choices.cloud_text && choices.enhance_text;
  const auto prepare = [&services = backend.services, order](Inputs& inputs, const std::stop_token& stop) {
    return std::vector{prepare_clip(settle(order, services, stop), inputs, services, stop)};
  };
  return clip_answer(backend.slot.make("ic_lora", prepare, request.stop()));
}

StillOrder read_still(Fields& fields) {
  return {.file = fields.require<std::string>("video_path"),
          .seconds = number_in(fields, "frame_time", 0, kLatestSeconds).value_or(0),
          .longest_side = kPreviewSide,
          .drawn_as = parse_control_type(one_of(fields, "conditioning_type", {"canny", "depth"}).value_or("canny"))};
}

Json extract(const http::Request& request, const Backend& backend) {
  StillOrder drawn = read_body(request, read_still);
  check_input({"video_path", drawn.file});
  if (drawn.drawn_as == Control::Type::depth) {
    const std::string model = require_install(backend, backend.choices()).model;
    drawn.depth_model =
        backend.services.runtime.models().find_video(model, {.text_encoder = false, .depth_model = true}).depth_model;
  }
  const WorkerPool::Loan clerk = backend.services.runtime.workers().clerk(kTorch);
  const auto picture = [&](const StillOrder& order) {
    return "data:image/jpeg;base64," + to_base64(clerk->still(order, {.stop = request.stop(), .may_kill = false}).jpeg);
  };
  return {{"conditioning", picture(drawn)},
          {"original", picture({drawn.file, drawn.seconds, drawn.longest_side})},
          {"conditioning_type", to_string(drawn.drawn_as)},
          {"frame_time", drawn.seconds}};
}

}  // namespace

void add_control_routes(http::Routes& routes, const Backend& backend) {
  serve(routes, operation("POST", "/api/ic-lora/generate"),
        [&](const http::Request& request) { return generate_controlled(request, backend); });
  serve(routes, operation("POST", "/api/ic-lora/extract-conditioning"),
        [&](const http::Request& request) { return extract(request, backend); });
}

}  // namespace kinevox::desktop
