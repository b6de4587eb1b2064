#include "request/video_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/memory.h"

namespace kinevox {
namespace {

constexpr double kMiB = 1 << 20;
constexpr double kGiB = 1 << 30;
constexpr int kStreamingSlots = 3;  // The block in use, and two on their way.
constexpr int kTextTokens = 1024;
constexpr int kTileFrames = 80;

// The bytes that each turn takes on the device.
class Turns {
 public:
  Turns(const VideoFormat& format, int images, const VideoCosts& costs, Device device)
      : format_(format),
        images_(images),
        costs_(costs),
        gpu_(device != kHost),
        value_(gpu_ ? 2 : 4),
        scaled_value_(value_ * costs.width / VideoCosts().width),
        pixels_(static_cast<double>(format.width) * format.height) {}

  // Libraries' workspaces on a GPU, and the program itself on the host.
  double floor() const { return (gpu_ ? 150 : 250) * kMiB; }

  // Matrices stay in bf16 everywhere. A GPU's allocator rounds each up, by 3.3% in all as measured.
  double block() const { return (gpu_ ? 2.07 : 2.0) * costs_.block; }

  // All but the transformer's blocks. The upscaler runs between its stages, while it is loaded.
  double denoising() const {
    const double cells = pixels_ / (32 * 32);
    const double latent = cells * ((format_.frames - 1) / 8.0 + 1);
    const double widths_per_token = gpu_ ? 11 : 15;
    const double stage = ((latent + images_ * cells) * widths_per_token + kTextTokens * 6) * costs_.width * value_;
    const double upscaling = costs_.upscaler * value_ + latent * 4096 * scaled_value_;
    return 2.0 * costs_.around_blocks + std::max(stage + (gpu_ ? costs_.unpacking_bytes : 0), upscaling);
  }

  // The largest of the other turns, with frames decoded whole or in tiles of this side.
  double others(int tile) const {
    const double prompt = 4.0 * costs_.text_layer + kTextTokens * 3 * 188'160 * scaled_value_;
    const double photos = images_ > 0 ? costs_.encoder * value_ + pixels_ * 64 * scaled_value_ : 0;
    const double sound = 4.0 * costs_.sound + 50e6 * format_.frames / format_.fps.value() * scaled_value_ / value_;
    const double at_once = tile == 0 ? pixels_ : 1.0 * std::min(tile, format_.width) * std::min(tile, format_.height);
    const double blending = tile == 0 ? 0 : 6 * pixels_ * std::min(format_.frames, kTileFrames) * value_;
    const double per_pixel = std::min(250 + 7.0 * format_.frames, 900.0);  // Its layers fill up over the first frames.
    // x264 takes about 18 bytes for each pixel of the photo that it is given, and the largest have 4096 a side.
    const double recompressing =
        gpu_ ? 0 : 3.0 * costs_.photo_pixels + 18 * std::min(1.0 * costs_.photo_pixels, 0x1p24);
    // The finished frames on their way to the file, and those that x264 holds, as measured.
    const double encoding = gpu_ ? 0 : pixels_ * std::min(200 + 14.0 * format_.frames, 850.0);
    return std::max({prompt, recompressing, photos, sound,
                     costs_.decoder * value_ + at_once * per_pixel * scaled_value_ + blending + encoding});
  }

 private:
  VideoFormat format_;
  int images_;
  VideoCosts costs_;
  bool gpu_;
  double value_;  // Bytes in an activation.
  double scaled_value_;
  double pixels_;
};

double available_bytes(const VideoMemory& memory) {
  const auto free = static_cast<double>(memory.free_bytes);
  if (!memory.limit) return memory.device == kHost ? free - std::min(1.0 * kHostReserveBytes, free / 8) : free;
  return std::clamp(static_cast<double>(*memory.limit) - (memory.device == kHost ? 0 : kCudaContextBytes), 0.0, free);
}

// The best plan that fits; or, if none does, the smallest.
VideoPlan best_plan(const VideoFormat& format, int images, const VideoCosts& costs, const VideoMemory& memory) {
  const Turns turns(format, images, costs, memory.device);
  const double available = available_bytes(memory);
  const double room = 0.97 * available - turns.floor();  // The rest is for the error of these estimates.
  VideoPlan plan{.device = memory.device, .blocks = costs.blocks, .available_bytes = std::llround(available)};

  for (const int tile : {768, 512, 256}) {
    if (turns.others(plan.tile_size) > room && turns.others(tile) < turns.others(plan.tile_size)) plan.tile_size = tile;
  }

  const int fitting = static_cast<int>(std::clamp((room - turns.denoising()) / turns.block(), 0.0, 1.0 * costs.blocks));
  int slots = 0;
  if (fitting < costs.blocks) {
    const double to_pin = std::min((costs.blocks - fitting + kStreamingSlots) * turns.block(),
                                   static_cast<double>(memory.free_host_bytes - kHostReserveBytes));
    plan.pinned = memory.device != kHost && fitting >= kStreamingSlots && to_pin >= kStreamingSlots * turns.block();
    plan.pinned_bytes = plan.pinned ? std::llround(to_pin) : 0;
    // On the host, a block's mapped pages and its copy in the kernels' layout are held together for a moment.
    slots = plan.pinned ? kStreamingSlots : memory.device == kHost ? 2 : 1;
  }
  plan.resident_blocks = std::max(0, fitting - slots);
  const double denoising = turns.denoising() + (plan.resident_blocks + slots) * turns.block();
  const double transformer = 2.0 * costs.around_blocks + costs.blocks * turns.block();
  if (memory.keep_warm && fitting == costs.blocks && transformer + turns.others(plan.tile_size) <= room) {
    plan.kept_bytes = std::llround(transformer);
  }
  plan.peak_bytes = std::llround(turns.floor() + std::max(denoising, plan.kept_bytes + turns.others(plan.tile_size)));
  return plan;
}

bool fits(const VideoPlan& plan) { return plan.peak_bytes <= plan.available_bytes; }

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
      if (fits(best_plan(format, images, costs, memory))) return format;
    }
    if (format.frames <= 9) return std::nullopt;
    format.frames = (format.frames - 1) / 16 * 8 + 1;
  }
}

}  // namespace

VideoPlan plan_video(const VideoFormat& format, int images, const VideoCosts& costs, const VideoMemory& memory) {
  const VideoPlan plan = best_plan(format, images, costs, memory);
  if (fits(plan)) return plan;
  const bool limited = memory.limit && plan.available_bytes < memory.free_bytes;
  const char* more = limited ? "raise the memory limit" : "free some memory there";
  const std::optional<VideoFormat> smaller = smaller_format(format, images, costs, memory);
  throw Error({.code = ErrorCode::invalid_request,
               .field = limited ? "memory_limit" : "size",
               .cause = fmt::format("{}x{} with {} frames needs {:.2f} GiB on {}, and {:.2f} GiB is available.",
                                    format.width, format.height, format.frames, plan.peak_bytes / kGiB,
                                    to_string(memory.device), plan.available_bytes / kGiB),
               .remedy = smaller ? fmt::format("{}x{} with {} frames would fit; or {}.", smaller->width,
                                               smaller->height, smaller->frames, more)
                                 : fmt::format("No size would fit: {}, or use another device.", more)});
}

}  // namespace kinevox
