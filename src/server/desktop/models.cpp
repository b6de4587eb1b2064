// What the client should download, and the choice of a version.
#include <cmath>

#include "request/video_limits.h"
#include "server/desktop/fit.h"

namespace kinevox::desktop {
namespace {

// The client shows nothing but a download for as long as one is recommended, not even its settings. So none is
// recommended to a user who could not use it, or who is likely to want the cloud.
bool can_do_without(const Install& install, const Backend& backend, const Choices& choices) {
  if (choices.cloud_video) return true;
  try {
    const Fit fit(install, backend.services);
    if (is_cpu(fit.route().device)) return choices.has_key && !is_on_disk(checkpoint(install.version->id), backend);
    const int fps = kDefaultFps.numerator;
    fit.plan(kResolutions.front().wide, frames_of(local_seconds(fps).front(), fps));  // The least that is on offer.
    return false;
  } catch (const Error&) {
    return true;
  }
}

// Never an upgrade, which would have the client delete the older model.
Json recommend_video(const Backend& backend) {
  const Choices choices = backend.choices();
  const Install install = active_install(backend, choices);
  const Checkpoints absent = lacking(install, backend, choices);
  if (absent.empty() || can_do_without(install, backend, choices)) return {{"status", "ok"}};
  const Checkpoint& encoder = checkpoint(install.version->text_encoder);
  const bool optional = choices.has_key && !is_on_disk(encoder, backend);
  return {{"status", "download"},
          {"cps_to_download", ids_of(absent)},
          {"optional_cp_ids", ids_of(optional ? Checkpoints{&encoder} : Checkpoints{})}};
}

// Only along with a video model, so that it keeps nobody from their editor.
Json recommend_images(const Backend& backend) {
  const Models& models = backend.services.runtime.models();
  const bool there = models.find_served(models.default_image()) != nullptr || is_on_disk(checkpoint(kImageId), backend);
  const bool wanted = !there && recommend_video(backend)["status"] == "download";
  return {{"cp_to_download", wanted ? Json(kImageId) : Json()}};
}

Json recommend_control(const Backend& backend) {
  const Install install = require_install(backend, backend.choices());
  const bool supported = install.version->version == LtxVersion::v2_3;
  Json absent = Json::array();
  for (const std::string_view id : {kControlId, kDepthId}) {
    const VideoNeeds needs{.text_encoder = false, .control_lora = id == kControlId, .depth_model = id == kDepthId};
    try {
      if (supported) backend.services.runtime.models().find_video(install.model, needs);
    } catch (const Error&) {
      absent.push_back(id);
    }
  }
  return {{"cps_to_download", absent}, {"supported", supported}};
}

double gibibytes(std::int64_t bytes) { return std::round(static_cast<double>(bytes) / 0x1p30 * 10) / 10; }

Json recommend_text_encoder(const Backend& backend) {
  const Install install = require_install(backend, backend.choices());
  const Checkpoint& encoder = checkpoint(install.version->text_encoder);
  const bool enhances = can_enhance(backend), apart = encoder.id != kGemma3Id;
  return {{"cp_to_download", install.has_encoder ? Json() : Json(encoder.id)},
          {"expected_size_bytes", encoder.bytes()},
          {"expected_size_gb", gibibytes(encoder.bytes())},
          {"api_encoding_supported", true},
          {"ltx_version_label", install.version->label},
          {"local_enhancement_supported", enhances},
          {"local_enhancer_cp", apart ? Json(kGemma3Id) : Json()},
          {"local_enhancer_expected_size_gb", apart ? Json(gibibytes(checkpoint(kGemma3Id).bytes())) : Json()},
          {"active_local_enhancer_cp", enhances ? Json(kGemma3Id) : Json()}};
}

Json list_versions(const Backend& backend) {
  const Choices choices = backend.choices();
  const Install active = active_install(backend, choices);
  Json versions = Json::array();
  for (const Version& version : kVersions) {
    const Checkpoints absent = lacking(install_of(version, backend.services), backend, choices);
    std::int64_t bytes = 0;
    for (const Checkpoint& each : checkpoints()) {
      if (each.model == version.model && (each.id != version.text_encoder || !choices.has_key)) bytes += each.bytes();
    }
    versions.push_back({{"model_id", version.id},
                        {"label", version.label},
                        {"model_cp", version.id},
                        {"size_bytes", bytes},
                        {"installed", absent.empty()},
                        {"active", active.has_model && active.version->id == version.id},
                        {"is_newest", version.id == kVersions.front().id},
                        {"cps_to_download", ids_of(absent)}});
  }
  return {{"versions", versions}};
}

Json choose_version(const http::Request& request, const Backend& backend) {
  const std::string id = read_body(request, [](Fields& fields) {
    one_of(fields, "model_id", kVersionIds);
    return fields.require<std::string>("model_id");
  });
  const Version* version = find_version(id);
  if (version == nullptr || !lacking(install_of(*version, backend.services), backend, backend.choices()).empty()) {
    throw failure(
        409, "LTX_MODEL_NOT_INSTALLED",
        version == nullptr ? "Kinevox does not run LTX-2.3's first release." : "That model is not all on disk.",
        "Download it first, or choose another.");
  }
  backend.preferences.change({{"active_ltx_model_id", id}});
  return {{"status", "ok"}};
}

Json describe(const http::Request& request, const Backend& backend) {
  Json described = Json::array();
  for (const Checkpoint* each : read_body(request, read_checkpoints)) {
    described.push_back({{"cp_id", each->id},
                         {"name", each->title},
                         {"role", each->role},
                         {"size_bytes", each->bytes()},
                         {"downloaded", is_on_disk(*each, backend)}});
  }
  return {{"checkpoints", described}};
}

}  // namespace

void add_model_routes(http::Routes& routes, const Backend& backend) {
  const auto get = [&](const char* path, Json (*answer)(const Backend&)) {
    serve(routes, operation("GET", path), [&backend, answer](const http::Request&) { return answer(backend); });
  };
  get("/api/models/ltx-recommendation", recommend_video);
  get("/api/models/img-gen-recommendation", recommend_images);
  get("/api/models/ltx-ic-lora-recommendation", recommend_control);
  get("/api/models/text-encoder-recommendation", recommend_text_encoder);
  get("/api/models/ltx-versions", list_versions);
  serve(routes, operation("POST", "/api/models/active-ltx-model"),
        [&](const http::Request& request) { return choose_version(request, backend); });
  serve(routes, operation("POST", "/api/models/describe"),
        [&](const http::Request& request) { return describe(request, backend); });
}

}  // namespace kinevox::desktop
