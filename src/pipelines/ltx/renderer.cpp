#include "pipelines/ltx/renderer.h"

#include <array>
#include <utility>

#include "media/framing.h"
#include "media/still_encoder.h"
#include "models/ltx/video_vae/decoder.h"
#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

constexpr int kPreviewSide = 640;

// In the order of ClipPhase.
constexpr std::array kPhases = {VideoPhase::encoding_images, VideoPhase::encoding_source, VideoPhase::first_stage,
                                VideoPhase::upscaling,       VideoPhase::second_stage,    VideoPhase::denoising,
                                VideoPhase::decoding_sound,  VideoPhase::decoding_frames};

std::optional<Tiling> tiling_of(const VideoPlan& plan) {
  if (plan.tile_size == 0) return std::nullopt;
  return Tiling{.frames = {80, 24}, .height = {plan.tile_size, 64}, .width = {plan.tile_size, 64}};
}

// The top left corner of each of the decoder's frames.
std::vector<Picture> to_pictures(const Tensor& frames, Size size) {
  const Size padded{static_cast<int>(frames.size(2)), static_cast<int>(frames.size(1))};
  const std::vector<std::uint8_t> rgb = to_bytes(to_pixels(frames));
  const std::size_t bytes = rgb.size() / frames.size(0);
  std::vector<Picture> pictures;
  for (std::size_t at = 0; at < rgb.size(); at += bytes) {
    pictures.push_back({size, pad_or_trim_frames(std::span(rgb).subspan(at, bytes), padded, size)});
  }
  return pictures;
}

}  // namespace

Renderer::Renderer(const PartFiles& files, const Layout& layout, ClipJob common, std::uint64_t seed, VideoMeter& meter,
                   const VideoEvents& events, WarmModel& warm, std::unique_ptr<EarlyLoad> early)
    : layout_(layout),
      common_(std::move(common)),
      seed_(seed),
      meter_(meter),
      events_(events),
      early_(std::move(early)) {
  const VideoPlan& plan = layout.planned.plan;
  common_.tiling = tiling_of(plan);
  common_.resident_lora_bytes = most_lora_bytes(plan);
  const LoadProgress loading = [this](int done, int total) { report(VideoPhase::loading, done, total); };
  parts_ = load_in_turn(files, residency_of(plan), loading);
  parts_.transformer = [this, loading, load = parts_.transformer] {
    return early_ ? std::exchange(early_, nullptr)->take(loading) : load();
  };
  if (plan.kept_bytes == 0) return;
  warm.transformer_bytes = plan.kept_bytes;
  parts_.transformer = [&warm, load = parts_.transformer] {
    if (!warm.transformer) warm.transformer = load();
    return warm.transformer;
  };
  if (plan.kept_text_bytes == 0) return;
  const auto keep = [](auto& loader, auto& keeper) {
    if (!keeper) keeper = kept(loader);
    loader = keeper;
  };
  keep(parts_.upscaler, warm.finishers.upscaler);
  keep(parts_.audio_decoder, warm.finishers.audio_decoder);
  keep(parts_.vocoder, warm.finishers.vocoder);
  keep(parts_.decoder, warm.finishers.decoder);
}

ClipJob Renderer::begin_part(int part) {
  meter_.begin_part(part);
  ClipJob job = common_;
  const auto [width, height] = layout_.canvas.padded;
  job.shape = {layout_.windows.at(part).frames, height, width, layout_.timeline.fps.value()};
  job.noise = noise_from(part == 0 ? Random(seed_) : Random(seed_).fork(part));
  return job;
}

void Renderer::render(const ClipJob& job, const WindowSink& sink) {
  const Size size = layout_.canvas.picture;
  ClipSink clip{.progress = [&](ClipPhase phase, double done,
                                int total) { report(kPhases.at(static_cast<std::size_t>(phase)), done, total); },
                .sound_failed = sink.sound_failed};
  if (events_.preview) {
    clip.preview = [&](const Tensor& frame) {
      const Size half{(size.width + 1) / 2, (size.height + 1) / 2};
      events_.preview(encode_preview(to_pictures(frame, half).front(), kPreviewSide));
    };
  }
  if (sink.sound) clip.sound = [&](const Tensor& samples) { sink.sound(to_floats(samples)); };
  int next = 0;
  if (sink.frame) {
    clip.frames = [&](const Tensor& frames) {
      for (Picture& picture : to_pictures(frames, size)) sink.frame(next++, std::move(picture));
    };
  }
  make_clip(parts_, job, clip);
}

void Renderer::report(VideoPhase phase, double done, int total) {
  count_time(phase);
  events_.progress(meter_.measure(phase, done, total));
}

VideoTimings Renderer::timings() {
  count_time(phase_);
  return timings_;
}

void Renderer::count_time(VideoPhase next) {
  double& spent = phase_ < VideoPhase::first_stage      ? timings_.load
                  : phase_ < VideoPhase::decoding_sound ? timings_.denoise
                                                        : timings_.decode;
  spent += std::exchange(in_phase_, {}).seconds();
  phase_ = next;
}

}  // namespace kinevox::ltx
