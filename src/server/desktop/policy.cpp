// GET /api/runtime-policy. It never fails, since the client would take that to mean that the cloud is forced.
#include "request/cloud.h"
#include "request/video_limits.h"
#include "server/desktop/fit.h"

namespace kinevox::desktop {
namespace {

struct Capability {
  const char* name;
  VideoRequest request;  // With just what tells the router its kind.
  bool in_cloud;         // If that is chosen.
};

std::vector<Capability> capabilities() {
  return {{"fast_t2v_i2v", {}, true},
          {"prepared_text_embeddings", {.embeddings = "-"}, false},
          {"audio_to_video", {.audio = "-"}, true},
          {"retake", {.retake = Retake()}, true},
          {"extend", {.extension = Extension()}, true},
          {"ic_lora", {.control = Control()}, false}};
}

void add_route(Json& policy, const Fit& fit, const Services& services) {
  const Route route = fit.route();
  policy["auto_fast_video_engine"] = route.engine;
  policy["auto_selection_reason"] = route.reason;
  if (!route.quality_warning.empty()) policy["quality_warning"] = route.quality_warning;
  if (fit.model().quantization == VideoQuantization::eight_bits) policy["mlx_model_variant"] = "q8";
  policy["provenance"].push_back({{"component", route.engine},
                                  {"version", route.version},
                                  {"revision", nullptr},
                                  {"source", services.runtime.workers().program(route.engine).string()}});
  for (const Capability& each : capabilities())
    policy["capability_engines"][each.name] = fit.route(each.request).engine;
  const ImageModel images{.name = services.runtime.models().default_image()};
  policy["capability_engines"]["image_generation"] =
      services.runtime.route(services.settings.preference.applied_to(ImageRequest()), images).engine;

  // Of the usual clip.
  const VideoPlan plan = fit.plan(kResolutions.front().wide, frames_of(kDefaultSeconds, kDefaultFps.numerator));
  policy["execution_mode"] = plan.resident_blocks == plan.blocks ? "eager" : "low_ram";
  policy["automatic_tiling"] = plan.tile_size > 0;
}

Json policy_of(const Backend& backend) {
  const Services& services = backend.services;
  const Json kinevox = {{"component", "kinevox"},
                        {"version", KINEVOX_VERSION},
                        {"revision", nullptr},
                        {"source", (executable_folder() / "kinevox").string()}};
  Json policy = {{"force_api_generations", false},
                 {"fast_video_engine_preference", services.settings.preference.engine},
                 {"auto_fast_video_engine", kTorch},
                 {"auto_selection_reason", ""},
                 {"execution_mode", "unsupported"},
                 {"automatic_tiling", false},
                 {"mlx_model_source", ""},
                 {"mlx_model_variant", "bf16"},
                 {"quality_warning", nullptr},
                 {"provenance", Json::array({kinevox})},
                 {"capability_engines", Json::object()}};
  Choices choices;
  try {
    choices = backend.choices();
    const Install install = active_install(backend, choices);
    policy["mlx_model_source"] = install.model;  // Both engines read the same files.
    add_route(policy, Fit(install, services), services);
  } catch (const std::exception& exception) {
    policy["auto_selection_reason"] = as_error(exception).what();
  }
  if (!choices.cloud_video) return policy;
  policy["auto_fast_video_engine"] = kCloud;
  policy["auto_selection_reason"] = "The LTX API is chosen for video in Settings.";
  for (const Capability& each : capabilities()) {
    if (each.in_cloud) policy["capability_engines"][each.name] = kCloud;
  }
  return policy;
}

}  // namespace

void add_policy_routes(http::Routes& routes, const Backend& backend) {
  serve(routes, operation("GET", "/api/runtime-policy"), [&](const http::Request&) { return policy_of(backend); });
}

}  // namespace kinevox::desktop
