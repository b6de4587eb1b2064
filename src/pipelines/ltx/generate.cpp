#include <fmt/core.h>

#include <utility>

#include "base/environment.h"
#include "media/backlog.h"
#include "media/clip_encoder.h"
#include "pipelines/ltx/conditioning.h"
#include "pipelines/ltx/production.h"
#include "pipelines/ltx/seams.h"

namespace kinevox::ltx {
namespace {

// The decoder gives frames in bursts of about this many.
constexpr std::size_t kMostWaitingFrames = 16;

// An allowance for NVENC's own CUDA context and its frames.
constexpr std::int64_t kNvencBytes = std::int64_t{1} << 30;

std::optional<int> gpu_for_encoding(const VideoPlan& plan) {
  const bool has_room = plan.available_bytes - plan.peak_bytes >= kNvencBytes;
  if (plan.device.kind != Device::Kind::cuda || !has_room || environment_variable("KINEVOX_NO_NVENC"))
    return std::nullopt;
  return plan.device.index;
}

// `previous` is the last frame of the part before.
void condition(ClipJob& job, const Production& production, const VideoWindow& window, const Picture& previous) {
  const auto& [order, inputs, adapters, layout, events, output, recipe] = production;
  const VideoFormat& format = layout.timeline;
  if (window.before) job.images.push_back(image_for(previous, layout.canvas, order.model.version, *window.before));
  for (std::size_t i = 0; i < inputs.photos.size(); ++i) {
    const ConditioningImage& image = order.request.images[i];
    const int frame = image.frame < 0 ? format.frames - 1 : image.frame;
    if (frame < window.made.first || frame >= window.made.end) continue;
    job.images.push_back(image_for(std::exchange(inputs.photos[i], {}), layout.canvas, order.model.version,
                                   frame - window.origin, image.strength));
  }
  if (inputs.control) {
    job.one_stage = order.request.control->one_stage;
    job.control = control_for(*order.request.control,
                              inputs.control->conformed(layout.canvas.picture, format.fps, Footage::Fit::cover), window,
                              layout.canvas, adapters, order.model.depth_model, layout.planned.plan.device);
  }
}

}  // namespace

void generate(const Production& production, Renderer& renderer, VideoResult& result) {
  const Layout& layout = production.layout;
  const std::optional<Recording>& recording = production.inputs.recording;
  const SoundFormat sound = recording ? recording->format : SoundFormat{};
  const bool silent = !production.order.request.sound;
  ClipEncoder encoder(
      production.output, production.order.output_name, layout.timeline, production.recipe,
      {.sound = silent ? std::nullopt : std::optional(sound), .gpu = gpu_for_encoding(layout.planned.plan)});
  result.encoder = encoder.encoder_name();
  Backlog encoding(kMostWaitingFrames);
  WindowSink sink;
  std::optional<WindowSounds> heard;
  if (recording) {
    heard.emplace(*recording, /*first=*/0, layout.timeline.fps);
    encoder.add_sound(SoundReader(*recording, 0, sound),
                      first_sample_of(layout.timeline.frames, layout.timeline.fps, sound.sample_rate));
  } else if (silent) {
    result.sound = false;
  } else {
    sink.sound = [&](std::vector<float> samples) {
      encoding.add([&encoder, samples = std::move(samples)]() mutable { encoder.add_sound(std::move(samples)); });
    };
    sink.sound_failed = [&](const Error& error) {
      result.sound = false;
      production.events.warning(fmt::format("The clip is silent, because its sound failed. {}", error.what()));
    };
  }

  Picture last;
  for (int part = 0; const VideoWindow& window : layout.windows) {
    ClipJob job = renderer.begin_part(part++);
    condition(job, production, window, last);
    if (heard) job.source = {.frames = window.frames, .sound = heard->read(window.origin, window.frames)};
    ColourCorrection correction;
    sink.frame = [&](int frame, Picture picture) {
      if (frame == window.before) correction = match_colour(picture, last);
      if (frame < window.anew.first || frame >= window.anew.end) return;
      if (window.before) correct(picture, correction);
      encoding.add([&encoder, rgb = picture.rgb] { encoder.write_frames(rgb); });
      last = std::move(picture);
    };
    renderer.render(job, sink);
  }
  encoding.finish();
  encoder.finish();
}

}  // namespace kinevox::ltx
