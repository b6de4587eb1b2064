#include "video_jobs.h"

#include <cmath>

#include "models/ltx/audio/encoder.h"
#include "models/ltx/lora.h"
#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

Tensor random_values(const Shape& shape) { return noise_from(Random(0))(shape); }

// On the host, as a decoder's would be.
FrameSource random_frames(int height, int width) {
  return [some = tanh(random_values({kCellFrames, height, width, 3}))](int /*first*/, int count) {
    return slice(some, 0, 0, count);
  };
}

ClipSource random_sound(int frames, double fps) {
  return {.frames = frames, .sound = random_values({std::lround(frames / fps * AudioEncoder::kSampleRate), 2}) * 0.1F};
}

}  // namespace

ClipJob plain_job(const Weights& checkpoint, const ClipShape& shape) {
  const TransformerConfig c = read_transformer_config(checkpoint);
  return {.shape = shape,
          .text = {random_values({1024, c.video.width}), random_values({1024, c.audio.width})},
          .noise = noise_from(Random(1))};
}

std::vector<BenchJob> pipeline_jobs(const Weights& checkpoint, const std::filesystem::path& folder,
                                    const ClipShape& shape) {
  const ClipJob plain = plain_job(checkpoint, shape);
  const auto lora = [&](const char* name) { return WeightedLora{open_lora(folder / name, checkpoint, name)}; };
  const WeightedLora control = lora("ltx-2.3-22b-ic-lora-union-control-ref0.5.safetensors");
  const WeightedLora distilled = lora("ltx-2.3-22b-distilled-lora-384-1.1.safetensors");
  const auto bytes = [](const WeightedLora& weighted) { return 2 * weighted.file->values(); };

  std::vector<BenchJob> jobs;
  const auto add = [&](const char* name, const VideoCosts& costs = {}) -> ClipJob& {
    return jobs.emplace_back(BenchJob{name, plain, costs}).job;
  };
  const FrameSource picture = random_frames(shape.height, shape.width);
  const auto footage = [&](int frames, const TimeSpan& span) {
    ClipSource source = random_sound(frames, shape.fps);
    source.picture = picture;
    source.anew = {span, span};
    return source;
  };
  const double seconds = shape.frames / shape.fps;
  const int kept_frames = shape.frames / (2 * kCellFrames) * kCellFrames + 1;
  const ClipImage first = {.half_size = random_frames(shape.height / 2, shape.width / 2)(0, 1),
                           .full_size = picture(0, 1)};
  ClipImage last = first;
  last.frame = shape.frames - 1;
  const ReferenceScale scale = reference_scale(*control.file);
  const int shrink = 2 * scale.space;

  add("plain");
  add("LoRA", {.lora_bytes = bytes(control)}).loras = {control};
  add("audio-to-video").source = random_sound(shape.frames, shape.fps);
  add("retake", {.footage = true}).source = footage(shape.frames, {seconds / 3, seconds * 2 / 3});
  add("extend", {.footage = true}).source = footage(kept_frames, {kept_frames / shape.fps, seconds});
  add("bridge").images = {first, last};
  add("IC-LoRA", {.control_share = 1.0 / (shrink * shrink), .lora_bytes = bytes(control)}).control = {
      .picture = random_frames(shape.height / shrink, shape.width / shrink),
      .frames = shape.frames,
      .scale = scale,
      .loras = {control}};
  ClipGuidance guidance;
  guidance.mix.negative_text = {plain.text.video * -1, plain.text.audio * -1};
  guidance.distilled_lora = {distilled};
  add("guided", {.guided = true, .lora_bytes = bytes(distilled)}).guidance = guidance;
  return jobs;
}

}  // namespace kinevox::ltx
