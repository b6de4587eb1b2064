#include "request/video_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/memory.h"
#include "request/device_traits.h"

namespace kinevox {
namespace {

constexpr double kMiB = 1 << 20;
constexpr double kGiB = 1 << 30;
constexpr int kTextTokens = 1024;
constexpr int kTileFrames = 80;

// What an engine takes on a kind of device, beside the weights.
struct Overheads {
  double floor;             // Libraries' workspaces on a GPU, and the program itself on the host.
  double weight;            // Matrices stay in bf16 everywhere. CUDA's allocator rounds each up, by 3.3% as measured.
  double value;             // Bytes in an activation.
  double widths_per_token;  // The transformer's activations.
  double scores = 0;        // Of attention.
  double volumes = 1;       // The activations of the convolutional parts, against CUDA's.
  int text_layers = 2;      // How many of Gemma's are held at once.
};

// Metal's are for MPS, whose composed operations take more than MLX's. They are from a count of its tensors at
// 1280x704, and the floor is an allowance, not measured, for what its heaps and graphs add.
Overheads overheads_on(Device device) {
  switch (device.kind) {
    case Device::Kind::cuda:
      return {.floor = 150 * kMiB, .weight = 2.07, .value = 2, .widths_per_token = 11};
    case Device::Kind::metal:
      return {.floor = kGiB,
              .weight = 2.07,
              .value = 2,
              .widths_per_token = 16,
              .scores = 2 * 4.0 * kMetalMostScores,
              .volumes = 2.7,
              .text_layers = 3};
    case Device::Kind::cpu:
      break;
  }
  return {.floor = 250 * kMiB, .weight = 2, .value = 4, .widths_per_token = 15};
}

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

  // All but the transformer's blocks. The upscaler runs between its stages, while it is loaded.
  double denoising() const {
    const double cells = pixels_ / (32 * 32);
    const double latent = cells * ((format_.frames - 1) / 8.0 + 1);
    const double widths = (latent + images_ * cells) * overheads_.widths_per_token + kTextTokens * 6;
    const double stage =
        widths * costs_.width * value_ + overheads_.scores + (device_ == kHost ? 0 : costs_.unpacking_bytes);
    const double upscaling = costs_.upscaler * value_ + volume(latent * 4096);
    return 2.0 * costs_.around_blocks + std::max(stage, upscaling);
  }

  // The largest of the other turns, with frames decoded whole or in tiles of this side.
  double others(int tile) const {
    const double prompt = 2.0 * overheads_.text_layers * costs_.text_layer + overheads_.scores +
                          kTextTokens * 3 * 188'160 * scaled_value_;
    const double photos = images_ > 0 ? costs_.encoder * value_ + volume(pixels_ * 64) : 0;
    const double sound = 4.0 * costs_.sound + 50e6 * format_.frames / format_.fps.value() * scaled_value_ / value_;
    const double at_once = tile == 0 ? pixels_ : 1.0 * std::min(tile, format_.width) * std::min(tile, format_.height);
    const double blending = tile == 0 ? 0 : 6 * pixels_ * std::min(format_.frames, kTileFrames) * value_;
    const double per_pixel = std::min(250 + 7.0 * format_.frames, 900.0);  // Its layers fill up over the first frames.
    const bool shared = traits_of(device_).unified_memory;  // Then the coding of media takes the same memory.
    // x264 takes about 18 bytes for each pixel of the photo that it is given, and the largest have 4096 a side.
    const double recompressing =
        !shared ? 0 : 3.0 * costs_.photo_pixels + 18 * std::min(1.0 * costs_.photo_pixels, 0x1p24);
    // The finished frames on their way to the file, and those that x264 holds, as measured.
    const double encoding = !shared ? 0 : pixels_ * std::min(200 + 14.0 * format_.frames, 850.0);
    return std::max({prompt, recompressing, photos, sound,
                     costs_.decoder * value_ + volume(at_once * per_pixel) + blending + encoding});
  }

 private:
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

bool shares_with_host(Device device) { return device != kHost && traits_of(device).unified_memory; }

// The most that a plan could take without the user's limit.
double ceiling_bytes(const VideoMemory& memory) {
  if (!shares_with_host(memory.device)) return static_cast<double>(memory.free_bytes);
  return static_cast<double>(memory.working_set_bytes.value_or(memory.free_bytes / 4 * 3));  // As Metal's mostly is.
}

double available_bytes(const VideoMemory& memory) {
  const double most = ceiling_bytes(memory);
  if (!memory.limit) return memory.device == kHost ? most - std::min(1.0 * kHostReserveBytes, most / 8) : most;
  return std::clamp(static_cast<double>(*memory.limit - traits_of(memory.device).context_bytes), 0.0, most);
}

// What a plan keeps to if it can. Of shared memory, a quarter is left to other programs and to the files being read.
double wanted_bytes(const VideoMemory& memory) {
  const double available = available_bytes(memory);
  if (!shares_with_host(memory.device)) return available;
  return std::min({available, 1.0 * memory.free_bytes, 0.75 * memory.free_host_bytes});
}

// The best plan that fits; or, if none does, the smallest.
VideoPlan best_plan(const VideoFormat& format, int images, const VideoCosts& costs, const VideoMemory& memory) {
  const Turns turns(format, images, costs, memory.device);
  const DeviceTraits traits = traits_of(memory.device);
  const double room = 0.97 * wanted_bytes(memory) - turns.floor();  // The rest is for the error of these estimates.
  VideoPlan plan{
      .device = memory.device, .blocks = costs.blocks, .available_bytes = std::llround(available_bytes(memory))};

  for (const int tile : {768, 512, 256}) {
    if (turns.others(plan.tile_size) > room && turns.others(tile) < turns.others(plan.tile_size)) plan.tile_size = tile;
  }

  const int fitting = static_cast<int>(std::clamp((room - turns.denoising()) / turns.block(), 0.0, 1.0 * costs.blocks));
  int slots = 0;
  if (fitting < costs.blocks) {
    const int in_flight = 1 + traits.blocks_ahead;
    const double to_pin = std::min((costs.blocks - fitting + in_flight) * turns.block(),
                                   static_cast<double>(memory.free_host_bytes - kHostReserveBytes));
    plan.pinned = traits.pins_memory && fitting >= in_flight && to_pin >= in_flight * turns.block();
    plan.pinned_bytes = plan.pinned ? std::llround(to_pin) : 0;
    // In unified memory, a block as it was read and its copy for the device are held together.
    slots = plan.pinned ? in_flight : traits.unified_memory ? 2 : 1;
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
  const bool limited = memory.limit && plan.available_bytes < ceiling_bytes(memory);
  const char* more = "raise the memory limit";
  if (!limited) more = shares_with_host(memory.device) ? "use a Mac with more memory" : "free some memory there";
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
