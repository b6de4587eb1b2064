// Where an LTX model's weights live, decided from sizes alone before anything is loaded.
//
// The parts run in turn and each gives its memory back, so the peak is that of the largest turn. The transformer's is
// the only one with a choice: as many of its blocks stay on the device as fit, and the others are streamed. With room
// to spare, it is loaded during the turns before its own.
//
// On Metal the plan keeps to the memory that is free. If even the smallest plan does not, it is still made as long as
// it is within Metal's working set, since macOS makes room by compressing and swapping.
#pragma once

#include <cstdint>
#include <optional>

#include "request/video.h"

namespace kinevox {

// Counts of weights, and the widths that decide the activations. The defaults are those of LTX-2.3 and LTX-2.5.
struct VideoCosts {
  int blocks = 48;
  std::int64_t block = 386'900'000;          // If it is quantised, as many as would take its bytes in bf16.
  std::int64_t around_blocks = 430'000'000;  // The transformer's other layers, without the connectors.
  std::int64_t text_layer = 230'000'000;     // However it is held.
  std::int64_t encoder = 319'000'000;
  std::int64_t upscaler = 498'000'000;
  std::int64_t decoder = 407'000'000;
  std::int64_t sound = 182'000'000;
  int width = 4096;  // Of the transformer. The activations of the other parts are taken to be in proportion.
  std::int64_t photo_pixels = 0;                                  // Of all the request's photos, which the host holds.
  VideoQuantization quantization = VideoQuantization::none;       // Of the blocks,
  VideoQuantization text_quantization = VideoQuantization::none;  // and of the text encoder's layers.

  // What else the request asks for.
  bool encodes_prompt = false;  // And nothing that is planned here depends on the outcome.
  bool guided = false;
  bool footage = false;          // The window is encoded at its full size, and takes one stage.
  double control_share = 0;      // The control video's pixels, against the window's.
  std::int64_t depth_bytes = 0;  // Of the depth model at work, beside the encoder.
  std::int64_t lora_bytes = 0;   // Of the stage that has the most.
  int held_frames = 0;           // New ones, which wait on the host until the source's have been written.
};

// Of the published models, with their blocks held so.
VideoCosts published_costs(VideoQuantization quantization);

struct VideoMemory {
  Device device;
  std::int64_t free_bytes = 0;        // On the device.
  std::int64_t free_host_bytes = 0;   // For a GPU, which pins it or shares it.
  std::optional<std::int64_t> limit;  // The user's.
  bool keep_warm = false;             // Keep the transformer through every turn, if all of it then fits.
  bool keep_all = false;              // And the text encoder, the upscaler and the decoders, if those fit as well.
  // The most that Metal recommends that a process use. Without it, `free_bytes` there is all of the machine's memory.
  std::optional<std::int64_t> working_set_bytes;
};

// `images` is how many the clip is conditioned on. What cannot fit is an invalid_request that names a size that would.
VideoPlan plan_video(const VideoFormat& format, int images, const VideoCosts& costs, const VideoMemory& memory);

// What of its LoRAs a plan keeps on the device. The rest is read from their files at each use.
inline std::int64_t most_lora_bytes(const VideoPlan& plan) { return plan.available_bytes / 8; }

// Whether plan_video() would give a plan.
bool video_fits(const VideoFormat& format, int images, const VideoCosts& costs, const VideoMemory& memory);

}  // namespace kinevox
