#include "pipelines/ltx/layout.h"

#include <algorithm>
#include <cmath>

#include "request/checks.h"
#include "request/video_checks.h"
#include "request/video_limits.h"

namespace kinevox::ltx {
namespace {

constexpr double kFewestLines = 240;  // To which footage is scaled down for lack of memory.
constexpr std::int64_t kDepthBytes = 1 << 30;

Size size_of(const VideoFormat& format) { return {format.width, format.height}; }

VideoFormat largest_window(const Layout& layout) {
  return {layout.canvas.padded.width, layout.canvas.padded.height,
          std::ranges::max(layout.windows, {}, &VideoWindow::frames).frames, layout.timeline.fps};
}

Layout lay_out_clip(const VideoRequest& request, const Inputs& inputs, int control_scale, const VideoCosts& costs,
                    VideoMemory memory, std::optional<double> predicted_seconds) {
  VideoGuides guides{.predicted_seconds = predicted_seconds};
  if (!inputs.photos.empty()) guides.photo = inputs.photos.front().size;
  if (inputs.control) guides.control = inputs.control->format();
  if (inputs.recording) guides.sound_seconds = inputs.recording->duration;
  const VideoFormat format = follow_guides(request, guides);
  const int grid = request.control && request.control->one_stage ? kSizeGrid / 2 : kSizeGrid;
  Layout layout{.timeline = format,
                .canvas = padded_to(size_of(format), grid * control_scale),
                .windows = inputs.recording
                               ? chained_windows(loudness_of(*inputs.recording, format.frames, format.fps), format.fps)
                               : std::vector{whole_window(format.frames)}};

  const double seconds = format.frames / format.fps.value();
  if (guides.sound_seconds && frames_before(*guides.sound_seconds, format.fps) > format.frames) {
    layout.warnings.push_back(
        fmt::format("The sound lasts {:.2f} seconds, and is cut to the {:.2f} that were asked for.",
                    *guides.sound_seconds, seconds));
  }
  if (inputs.control && inputs.control->duration() + 0.5 < seconds) {
    layout.warnings.push_back(
        fmt::format("The control video guides only the first {:.2f} of the clip's {:.2f} seconds.",
                    inputs.control->duration(), seconds));
  }

  const int parts = static_cast<int>(layout.windows.size());
  memory.keep_warm |= parts > 1;
  const VideoFormat window = largest_window(layout);
  try {
    const int images = static_cast<int>(inputs.photos.size()) + (parts > 1 ? 1 : 0);
    layout.planned = {format, plan_video(window, images, costs, memory), window, parts};
  } catch (const Error& error) {
    if (!request.predict_seconds) throw;
    throw refusal("seconds", "The model may choose a length of up to 20 seconds. " + error.details().cause,
                  "Give a number of seconds. " + error.details().remedy);
  }
  return layout;
}

VideoWindow window_on(const Footage& footage, const VideoRequest& request) {
  const VideoFormat& clip = footage.format();
  if (const auto& retake = request.retake) {
    const int first = footage.first_to_replace(retake_window(clip, retake->start, retake->end).made);
    return retake_window(clip, std::min(retake->start, first / clip.fps.value()), retake->end);
  }
  if (request.bridge) return bridge_window(clip, request.seconds.value_or(kDefaultGapSeconds));
  return extension_window(clip, request.seconds.value_or(kDefaultSeconds), request.extension->at);
}

Layout lay_out_edit(const VideoRequest& request, const Inputs& inputs, VideoCosts costs, const VideoMemory& memory) {
  Layout layout{.timeline = inputs.clip->format(), .windows = {window_on(*inputs.clip, request)}};
  const int made = layout.windows.front().made.end - layout.windows.front().made.first;
  if (!request.retake) layout.timeline.frames += made;
  layout.warnings = inputs.clip->warnings();
  if (inputs.next_clip) {
    layout.timeline.frames += inputs.next_clip->format().frames;
    for (const std::string& warning : inputs.next_clip->warnings()) {
      if (std::ranges::count(layout.warnings, warning) == 0)
        layout.warnings.push_back("Of the second clip: " + warning);
    }
  }

  // A picture that is kept only tells the model what the sound should be.
  const bool only_sound = request.retake && request.retake->tracks == Retake::Tracks::sound;
  double lines = request.resolution.value_or(only_sound ? kResolutions.front().name : kResolutions.back().name);
  const Size wanted = at_most(size_of(layout.timeline), lines);
  costs.footage = !request.bridge;
  costs.held_frames = only_sound ? 0 : made;
  const int images = request.bridge ? 2 : 0;
  for (;; lines *= 0.9) {
    layout.canvas = padded_to(at_most(wanted, lines), request.bridge ? kSizeGrid : kSizeGrid / 2);
    if (lines <= kFewestLines || video_fits(largest_window(layout), images, costs, memory)) break;
  }
  if (const Size size = layout.canvas.picture; size != wanted) {
    layout.warnings.push_back(fmt::format("For lack of memory, the model works at {}x{} and not at {}x{}.", size.width,
                                          size.height, wanted.width, wanted.height));
  }

  const VideoFormat window = largest_window(layout);
  try {
    layout.planned = {request.retake ? inputs.clip->own_format() : layout.timeline,
                      plan_video(window, images, costs, memory), window};
  } catch (const Error& error) {
    const bool limited = error.details().field == "memory_limit";
    throw refusal(
        limited          ? "memory_limit"
        : request.retake ? "end"
                         : "seconds",
        "Even at a low resolution this does not fit. " + error.details().cause,
        fmt::format("Make fewer seconds at once, or {}.", limited ? "raise the memory limit" : "free some memory"));
  }
  return layout;
}

}  // namespace

Layout lay_out(const VideoRequest& request, const VideoModel& model, const Inputs& inputs, const Adapters& adapters,
               VideoCosts costs, VideoMemory memory, std::optional<double> predicted_seconds) {
  memory.limit = request.memory_limit;
  costs.text_quantization = text_quantization_of(request, model);
  if (is_gguf(costs.text_quantization)) {  // Such a file mixes types, so only its size tells.
    costs.text_layer = std::llround(std::filesystem::file_size(model.text_encoder) /
                                    (2.0 * kTextLayers * size_share(costs.text_quantization)));
  }
  costs.encodes_prompt = !request.embeddings && !request.cloud_embeddings && !request.predict_seconds;
  costs.guided = model.guided;
  costs.lora_bytes = adapters.values * (memory.device == kHost ? 4 : 2);
  if (inputs.clip) return lay_out_edit(request, inputs, costs, memory);

  for (const Picture& photo : inputs.photos) costs.photo_pixels += std::int64_t{photo.size.width} * photo.size.height;
  if (request.control) {
    costs.footage = request.control->one_stage;  // Which is read and denoised at the full size too.
    costs.control_share = (costs.footage ? 1 : 0.25) / (adapters.scale.space * adapters.scale.space);
    // Like the text encoder, it is taken to be in proportion to the transformer.
    if (request.control->type == Control::Type::depth)
      costs.depth_bytes = kDepthBytes * costs.width / VideoCosts().width;
  }
  return lay_out_clip(request, inputs, adapters.scale.space, costs, memory, predicted_seconds);
}

}  // namespace kinevox::ltx
