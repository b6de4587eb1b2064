#include "request/cloud.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/wording.h"
#include "request/checks.h"
#include "request/refuse_any.h"

namespace kinevox {
namespace {

using Grid = CloudModel::Grid;

constexpr std::array kSeconds = {2, 3, 4, 5, 6, 8, 10, 12, 14, 16, 18, 20};
constexpr std::size_t kShortLengths = 7;
constexpr int kDefaultResolution = 1080;
constexpr double kUsualSeconds = 5;
constexpr double kShortestEdit = 2, kLongestExtension = 20;
constexpr std::string_view kLeaveOut = "Leave it out, or make the clip on this machine.";

const CloudModel* find_model(std::string_view name) {
  const auto* found = std::ranges::find(kCloudModels, name, &CloudModel::name);
  return found == kCloudModels.end() ? nullptr : found;
}

template <class Has>
std::string use_one_that(const Has& has) {
  std::vector<std::string_view> names;
  for (const CloudModel& model : kCloudModels) {
    if (has(model)) names.push_back(model.name);
  }
  return fmt::format("Use the model {}.", fmt::join(names, " or "));
}

// Pro costs more, so it is the default only for what Fast cannot do at all.
const CloudModel& choose_model(const VideoRequest& request) {
  const bool needs_pro = request.retake || request.extension || request.audio;
  const std::string name = request.model.value_or(needs_pro ? "ltx-2.3-pro" : "ltx-2.3-fast");
  for (const std::string& each : {name, name + "-fast"}) {
    if (const CloudModel* model = find_model(each)) return *model;
  }
  throw refusal("model", fmt::format("The LTX cloud has no model called '{}'.", printable(name)),
                use_one_that([](const CloudModel&) { return true; }));
}

void refuse_local_options(const VideoRequest& request) {
  const Guidance& guidance = request.guidance;
  refuse_any({{"engine", request.bridge.has_value()}}, "The LTX cloud cannot bridge two clips.", kLeaveOut);
  refuse_any({{"lora", !request.loras.empty()},
              {"control", request.control.has_value()},
              {"steps", guidance.steps.has_value()},
              {"negative_prompt", guidance.negative_prompt.has_value()},
              {"cfg_scale", guidance.cfg_scale.has_value()},
              {"audio_cfg_scale", guidance.audio_cfg_scale.has_value()},
              {"stg_scale", guidance.stg_scale.has_value()},
              {"frames", request.frames.has_value()},
              {"enhance", request.enhance},
              {"text_encoder", request.text_encoder.has_value()},
              {"quantize_text", request.quantize_text.has_value()},
              {"embeddings", request.embeddings.has_value()},
              {"save_embeddings", request.save_embeddings.has_value()},
              {"cloud_embeddings", request.cloud_embeddings},
              {"device", request.device.has_value()},
              {"quantize", request.quantize.has_value()},
              {"memory_limit", request.memory_limit.has_value()},
              {"allow_low_memory", request.allow_low_memory}},
             "The LTX cloud has no such option.", kLeaveOut);
  const auto& images = request.images;
  refuse_any(
      {{"image", images.size() > 1 || (images.size() == 1 && (images[0].frame != 0 || images[0].strength != 1))}},
      "The LTX cloud takes one photo, as the first frame and at full strength.",
      "Give just that, or make the clip on this machine.");
}

void check_abilities(const VideoRequest& request, const CloudModel& model) {
  const auto need = [&](const char* field, bool asked, const char* what, const auto& has) {
    if (asked && !has(model)) throw refusal(field, fmt::format("{} cannot {}.", model.name, what), use_one_that(has));
  };
  const bool edit = request.retake || request.extension;
  refuse_any({{"camera_motion", request.camera_motion && (edit || request.audio)},
              {"no_sound", !request.sound && (edit || request.audio)}},
             "The LTX cloud takes this only for a clip from a prompt or a photo.", "Leave it out.");
  need("model", edit, "retake or extend a clip", [](const CloudModel& m) { return m.edits; });
  need("model", request.audio.has_value(), "follow a sound",
       [](const CloudModel& m) { return m.to_sound != Grid::none; });
  need("camera_motion", request.camera_motion.has_value(), "be told a camera motion",
       [](const CloudModel& m) { return m.camera_motion; });
  need("seconds", request.predict_seconds, "choose a length from the prompt",
       [](const CloudModel& m) { return m.predicts_seconds; });
  if (request.camera_motion && std::ranges::count(kCameraMotions, *request.camera_motion) == 0) {
    throw refusal("camera_motion", fmt::format("There is no camera motion '{}'.", printable(*request.camera_motion)),
                  fmt::format("Use one of {}.", fmt::join(kCameraMotions, ", ")));
  }
}

CloudClip resolve_edit(const VideoRequest& request, const CloudModel& model) {
  refuse_any({{"resolution", request.resolution.has_value()}}, "The LTX cloud works on a clip at its own size.",
             kLeaveOut);
  if (request.retake) {
    // 2.3 − 0.3 falls just short of 2.
    refuse_any({{"end", request.retake->end - request.retake->start < kShortestEdit - 1e-9}},
               "The LTX cloud retakes spans of 2 seconds or more.", "Widen the span.");
    return {.model = &model};
  }
  check_range("seconds", request.seconds, kShortestEdit, kLongestExtension, " in the cloud");
  return {.model = &model, .seconds = request.seconds.value_or(kUsualSeconds)};
}

Size size_of(int resolution, bool upright) {
  const int longer = resolution * 16 / 9;
  return upright ? Size{resolution, longer} : Size{longer, resolution};
}

Size resolve_size(const VideoRequest& request) {
  if (const auto size = request.size) {
    const int shorter = std::min(size->width, size->height);
    const bool known = std::ranges::count(kCloudResolutions, shorter) > 0;
    if (known && !request.resolution && !request.aspect && *size == size_of(shorter, size->width < size->height)) {
      return *size;
    }
    throw refusal("size", "The LTX cloud makes 1280x720, 1920x1080, 2560x1440 and 3840x2160, wide or upright.",
                  "Give one of those, or else a resolution and an aspect.");
  }
  const int resolution = request.resolution.value_or(kDefaultResolution);
  refuse_any({{"resolution", std::ranges::count(kCloudResolutions, resolution) == 0}},
             fmt::format("The LTX cloud does not make {}p.", resolution), "Use 720p, 1080p, 1440p or 2160p.");
  const double aspect = request.aspect ? request.aspect->value() : 16.0 / 9;
  refuse_any({{"aspect", !(std::abs(std::max(aspect, 1 / aspect) - 16.0 / 9) < 0.02)}},
             "The LTX cloud makes no clips of this shape.", "Use 16:9 or 9:16.");
  return size_of(resolution, aspect < 1);
}

CloudClip resolve_new_clip(const VideoRequest& request, const CloudModel& model) {
  const Fraction fps = request.fps.value_or(kDefaultFps);
  CloudClip clip{.model = &model, .size = resolve_size(request), .fps = fps.numerator};
  const int resolution = std::min(clip.size.width, clip.size.height);
  const Grid grid = request.audio ? model.to_sound : model.clips;
  refuse_any({{request.size ? "size" : "resolution", cloud_seconds(grid, resolution, kCloudRates[0]).empty()}},
             fmt::format("{} does not make {}p.", model.name, resolution), "Use 720p or 1080p.");
  if (request.audio) {
    refuse_any({{"seconds", request.seconds || request.predict_seconds}, {"fps", request.fps.has_value()}},
               "In the LTX cloud, a clip that follows a sound takes no length and no rate.", kLeaveOut);
    return clip;
  }

  std::vector<int> rates(kCloudRates.begin(), kCloudRates.end());
  std::erase_if(rates, [&](int rate) { return cloud_seconds(grid, resolution, rate).empty(); });
  refuse_any({{"fps", fps.denominator != 1 || std::ranges::count(rates, clip.fps) == 0}},
             fmt::format("{} does not make clips at this rate.", model.name),
             fmt::format("Use one of {}.", fmt::join(rates, ", ")));
  if (request.predict_seconds) return clip;

  const std::span<const int> lengths = cloud_seconds(grid, resolution, clip.fps);
  clip.seconds = request.seconds.value_or(kUsualSeconds);
  refuse_any(
      {{"seconds", std::ranges::count(lengths, *clip.seconds) == 0}},
      fmt::format("{} does not make {} seconds of {}p at {} fps.", model.name, *clip.seconds, resolution, clip.fps),
      fmt::format("Use one of {}.", fmt::join(lengths, ", ")));
  return clip;
}

}  // namespace

std::span<const int> cloud_seconds(Grid grid, int resolution, int fps) {
  const bool known = std::ranges::count(kCloudResolutions, resolution) > 0 && std::ranges::count(kCloudRates, fps) > 0;
  const bool small = resolution <= 1080;
  if (!known || grid == Grid::none || (grid == Grid::small_short_clips && (!small || fps == 48))) return {};
  return std::span(kSeconds).first(grid == Grid::full && small && fps <= 25 ? kSeconds.size() : kShortLengths);
}

CloudClip resolve_for_cloud(const VideoRequest& request) {
  refuse_local_options(request);
  const CloudModel& model = choose_model(request);
  check_abilities(request, model);
  return request.retake || request.extension ? resolve_edit(request, model) : resolve_new_clip(request, model);
}

Error cloud_takes_no_seed() {
  return refusal("seed", "The LTX cloud takes no seed.", "Leave it out, or make the clip on this machine.");
}

void refuse_cloud_options(const VideoRequest& request) {
  refuse_any({{"model", request.model && find_model(*request.model) != nullptr},
              {"camera_motion", request.camera_motion.has_value()}},
             "Only the LTX cloud has this.", "Leave it out, or choose the engine cloud, which is a paid service.");
}

}  // namespace kinevox
