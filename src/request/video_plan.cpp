#include "request/video_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "request/device_traits.h"
#include "request/memory_budget.h"
#include "request/video_limits.h"

namespace kinevox {
namespace {

constexpr int kTextTokens = 1024;
constexpr int kTileFrames = 80;
constexpr double kEncoderValues =
    850;  // For each pixel of a frame of footage, which is encoded a few frames at a time.

// For each pixel of a frame. The decoder's layers fill up over the first frames.
double decoder_values(int frames) { return std::min(250 + 7.0 * frames, 900.0); }

// The bytes that each turn takes on the device.
class Turns {
 public:
  Turns(const VideoFormat& format, int images, const VideoCosts& costs, Device device)
      : format_(format),
        images_(images),
        costs_(costs),
        device_(device),
        overheads_(overheads_on(device)),
        value_(overheads_.value),
        scaled_value_(value_ * costs.width / VideoCosts().width),
        pixels_(static_cast<double>(format.width) * format.height) {}

  double floor() const { return overheads_.floor; }

  double block() const { return overheads_.weight * costs_.block; }

  // Gemma's layers and the connectors, which are as large as 9 more in bf16. The projections are never kept.
  double text_encoder() const {
    return overheads_.weight * (kTextLayers * size_share(costs_.text_quantization) + 9) * costs_.text_layer;
  }

  double finishers() const { return (costs_.upscaler + costs_.decoder) * value_ + 4.0 * costs_.sound; }

  // All but the transformer's blocks. The preview and the upscaler run between its stages, while it is loaded.
  double denoising() const {
    const double cells = pixels_ / (32 * 32);
    const double latent = cells * ((format_.frames - 1) / 8.0 + 1);
    // Guidance holds the tokens once for each of its four passes. It and a control video are in the first stage alone.
    const double whole = latent + images_ * cells;
    const double first = (costs_.footage ? whole : whole / 4) + latent * costs_.control_share;
    // A LoRA's branch holds the feed-forward's inner tokens twice more.
    const double per_token = overheads_.widths_per_token + (costs_.lora_bytes > 0 ? 8 : 0);
    const double widths = std::max(whole * per_token, first * (per_token + (costs_.guided ? 3 : 0))) +
                          kTextTokens * (costs_.guided ? 8 : 6);
    const double stage = widths * costs_.width * value_ + overheads_.scores + widening();
    const double upscaling = costs_.upscaler * value_ + volume(latent * 4096);
    const double preview = costs_.decoder * value_ + volume(pixels_ / 4 * decoder_values(9));
    return 2.0 * costs_.around_blocks + (costs_.footage ? stage : std::max({stage, upscaling, preview}));
  }

  // The largest of the turns before the transformer's.
  double encoders() const {
    const double prompt = 2.0 * overheads_.text_layers * costs_.text_layer + overheads_.scores +
                          kTextTokens * 3 * 188'160 * scaled_value_;
    const double photos = images_ > 0 ? costs_.encoder * value_ + volume(pixels_ * 64) : 0;
    const double read = pixels_ * (costs_.footage ? 1 : costs_.control_share);
    const double source = read == 0 ? 0 : costs_.encoder * value_ + volume(read * kEncoderValues) + costs_.depth_bytes;
    return std::max({prompt, photos, source});
  }

  // The largest of all the other turns, with frames decoded whole or in tiles of this side.
  double others(int tile) const {
    const double sound = 4.0 * costs_.sound + 50e6 * format_.frames / format_.fps.value() * scaled_value_ / value_;
    const double at_once = tile == 0 ? pixels_ : 1.0 * std::min(tile, format_.width) * std::min(tile, format_.height);
    const double blending = tile == 0 ? 0 : 6 * pixels_ * std::min(format_.frames, kTileFrames) * value_;
    const bool shared = traits_of(device_).unified_memory;  // Then the coding of media takes the same memory.
    // x264 takes about 18 bytes for each pixel of the photo that it is given, and the largest have 4096 a side.
    const double recompressing =
        !shared ? 0 : 3.0 * costs_.photo_pixels + 18 * std::min(1.0 * costs_.photo_pixels, 0x1p24);
    // The finished frames on their way to the file, and those that x264 holds, as measured.
    const double encoding = !shared ? 0 : pixels_ * std::min(200 + 14.0 * format_.frames, 850.0);
    const double held = !shared ? 0 : 3 * pixels_ * costs_.held_frames;
    return std::max(
        {encoders(), recompressing, sound,
         costs_.decoder * value_ + volume(at_once * decoder_values(format_.frames)) + blending + encoding + held});
  }

 private:
  // What it takes to widen the largest quantised matrix, the feed-forward's, for its product. CUDA does that in one
  // pass to bf16. On a GPU that multiplies fp8, this covers the rounded tokens.
  double widening() const {
    if (costs_.quantization == VideoQuantization::none) return 0;
    const double weights = 4.0 * costs_.width * costs_.width;
    if (device_.kind == Device::Kind::cuda) return 2 * weights;
    if (costs_.quantization == VideoQuantization::fp8 || is_gguf(costs_.quantization)) return (4 + 4) * weights;
    return device_ == kHost ? 0 : (4 + 2) * weights;
  }

  double volume(double values) const { return values * scaled_value_ * overheads_.volumes; }

  VideoFormat format_;
  int images_;
  VideoCosts costs_;
  Device device_;
  Overheads overheads_;
  double value_;
  double scaled_value_;
  double pixels_;
};

// The best plan that fits; or, if none does, the smallest.
VideoPlan best_plan(const VideoFormat& format, int images, const VideoCosts& costs, const VideoMemory& memory) {
  const Turns turns(format, images, costs, memory.device);
  const double room = room_bytes(memory);
  VideoPlan plan{.device = memory.device,
                 .blocks = costs.blocks,
                 .available_bytes = std::llround(available_bytes(memory)),
                 .quantization = costs.quantization,
                 .text_quantization = costs.text_quantization};

  for (const int tile : {768, 512, 256}) {
    if (turns.others(plan.tile_size) > room && turns.others(tile) < turns.others(plan.tile_size)) plan.tile_size = tile;
  }

  const double beside_blocks = turns.denoising() + std::min(costs.lora_bytes, most_lora_bytes(plan));
  const double blocks = place_blocks(plan, turns.block(), room - beside_blocks, memory);
  const double denoising = beside_blocks + blocks;
  // In unified memory, loading and encoding would only take the same cores from each other.
  const double early = 2.0 * costs.around_blocks + blocks + turns.encoders();
  plan.loads_ahead = costs.encodes_prompt && !traits_of(memory.device).unified_memory && early <= room;
  const double transformer = 2.0 * costs.around_blocks + costs.blocks * turns.block();
  if (memory.keep_warm && plan.resident_blocks == costs.blocks && transformer + turns.others(plan.tile_size) <= room) {
    plan.kept_bytes = std::llround(transformer);
  }
  plan.peak_bytes = std::llround(turns.floor() + std::max({denoising, plan.loads_ahead ? early : 0,
                                                           plan.kept_bytes + turns.others(plan.tile_size)}));
  const double rest = turns.text_encoder() + turns.finishers();
  if (memory.keep_all && plan.kept_bytes > 0 && plan.peak_bytes - turns.floor() + rest <= room) {
    plan.kept_text_bytes = std::llround(turns.text_encoder());
    plan.peak_bytes += std::llround(rest);
  }
  return plan;
}

// The largest that fits of the same shape and length, or else of ever shorter lengths.
std::optional<VideoFormat> smaller_format(VideoFormat format, int images, const VideoCosts& costs,
                                          const VideoMemory& memory) {
  const Size asked{format.width, format.height};
  const int longer = std::max(asked.width, asked.height);
  while (true) {
    for (int side = longer; side >= std::min(longer, format.frames > 9 ? 512 : 64); side -= 64) {
      const auto scaled = [&](int length) { return 64 * std::max<int>(1, std::lround(length / 64.0 * side / longer)); };
      format.width = scaled(asked.width);
      format.height = scaled(asked.height);
      if (video_fits(format, images, costs, memory)) return format;
    }
    if (format.frames <= 9) return std::nullopt;
    format.frames = (format.frames - 1) / 16 * 8 + 1;
  }
}

}  // namespace

VideoCosts published_costs(VideoQuantization quantization) {
  VideoCosts costs{.quantization = quantization};
  costs.block = std::llround(costs.block * size_share(quantization));
  return costs;
}

bool video_fits(const VideoFormat& format, int images, const VideoCosts& costs, const VideoMemory& memory) {
  return fits(best_plan(format, images, costs, memory));
}

VideoPlan plan_video(const VideoFormat& format, int images, const VideoCosts& costs, const VideoMemory& memory) {
  const VideoPlan plan = best_plan(format, images, costs, memory);
  if (fits(plan)) return plan;
  const auto name_of = [](const VideoFormat& f) {
    return fmt::format("{}x{} with {} frames", f.width, f.height, f.frames);
  };
  const std::optional<VideoFormat> smaller = smaller_format(format, images, costs, memory);
  throw lack_of_memory(name_of(format), plan, smaller ? std::optional(name_of(*smaller)) : std::nullopt, memory);
}

}  // namespace kinevox
