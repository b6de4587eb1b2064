// A request for video and its result: the same for the command line, a server and the worker.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "request/placement.h"

namespace kinevox {

inline constexpr std::size_t kMostImages = 32;

struct Fraction {
  int numerator = 0;
  int denominator = 1;

  double value() const { return static_cast<double>(numerator) / denominator; }
  bool operator==(const Fraction&) const = default;
};

struct Size {
  int width = 0;
  int height = 0;

  bool operator==(const Size&) const = default;
};

struct ConditioningImage {
  std::filesystem::path path;
  int frame = 0;  // −1 is the last.
  double strength = 1;
  std::optional<std::string> name;  // For the clip's recipe, in the place of the file's own.

  bool operator==(const ConditioningImage&) const = default;
};

// An unset option is one that the user did not give. Errors name a field as it is spelled here, but `image`.
struct VideoRequest {
  std::string prompt;  // UTF-8. Empty if `embeddings` stands in for it.
  std::optional<std::string> model;
  std::vector<ConditioningImage> images;

  std::optional<int> resolution;  // 540 for "540p".
  std::optional<Fraction> aspect;
  std::optional<Size> size;
  std::optional<double> seconds;
  bool predict_seconds = false;  // LTX-2.5 chooses the length from the prompt.
  std::optional<int> frames;
  Fraction fps{24, 1};

  std::uint64_t seed = 0;
  std::optional<std::filesystem::path> embeddings;
  std::optional<std::filesystem::path> save_embeddings;
  bool metadata = true;  // Whether the clip carries its recipe.

  std::optional<Device> device;
  std::string engine = "auto";
  std::optional<std::int64_t> memory_limit;  // Bytes, on the device that computes.
  bool allow_low_memory = false;             // Try even with less unified memory than video is meant for.

  bool operator==(const VideoRequest&) const = default;
};

// Checks all that depends on no file and no model, and throws an invalid_request that names the field at fault.
void validate(const VideoRequest& request);

// The nearest size that LTX-2 makes. A side that is out of range stays, for validate() to refuse.
Size nearest_size(Size size);

// What will be made. The sides are multiples of 64, and the frames 8k+1.
struct VideoFormat {
  int width = 0;
  int height = 0;
  int frames = 0;
  Fraction fps;

  bool operator==(const VideoFormat&) const = default;
};

// The one place where a validated request's size and length are decided. `photo` is the upright size of the first
// image. With predict_seconds, `predicted_seconds` is the model's estimate; until there is one, the length is the
// longest that it may choose.
VideoFormat resolve_format(const VideoRequest& request, std::optional<Size> photo,
                           std::optional<double> predicted_seconds = std::nullopt);

enum class LtxVersion { v2_3, v2_5 };

// A model whose files are on this machine. In LTX-2.3, `transformer`, `video_vae` and `audio_vae` are one file.
struct VideoModel {
  LtxVersion version = LtxVersion::v2_3;
  std::string name;  // For reports.
  std::filesystem::path transformer;
  std::filesystem::path video_vae;
  std::filesystem::path audio_vae;
  std::filesystem::path upscaler;
  std::filesystem::path text_encoder;   // Gemma 3's folder or Gemma 4's file. Empty if embeddings are supplied.
  std::filesystem::path duration_head;  // LTX-2.5 only.

  bool mlx_repack = false;  // The files have an MLX repack's names and layouts, and its other parts lie beside them.
  Quantization quantization = Quantization::none;  // Of the transformer's blocks, as they are stored.

  bool operator==(const VideoModel&) const = default;
};

// Where the weights will live, and what that is expected to take.
struct VideoPlan {
  Device device;
  int blocks = 0;                    // Of the transformer,
  int resident_blocks = 0;           // and those of them that stay on the device. The others are streamed,
  bool pinned = false;               // from pinned host memory as far as that goes, or else from the file.
  int tile_size = 0;                 // In pixels, if frames are decoded in tiles.
  std::int64_t available_bytes = 0;  // On the device, within the limit.
  std::int64_t peak_bytes = 0;       // On the device.
  std::int64_t pinned_bytes = 0;     // On the host.
  std::int64_t kept_bytes = 0;       // Of the transformer, if it stays on the device for the next clip.

  bool operator==(const VideoPlan&) const = default;
};

struct PlannedVideo {
  VideoFormat format;
  VideoPlan plan;

  bool operator==(const PlannedVideo&) const = default;
};

// In the order of running. A request may skip some.
enum class VideoPhase {
  encoding_prompt,
  encoding_images,
  loading,
  first_stage,
  upscaling,
  second_stage,
  decoding_sound,
  decoding_frames
};

struct VideoProgress {
  VideoPhase phase = VideoPhase::encoding_prompt;
  double done = 0;  // Of `total` blocks, images or steps; or a share of 1.
  int total = 1;

  bool operator==(const VideoProgress&) const = default;
};

struct VideoEvents {
  std::function<void(const VideoProgress&)> progress = [](const VideoProgress&) {};
  std::function<void(const std::string&)> warning = [](const std::string&) {};  // Whole sentences.
};

// In seconds.
struct VideoTimings {
  double prompt = 0;
  double load = 0;     // Encoding the images and loading the transformer.
  double denoise = 0;  // Both stages and the upscaler.
  double decode = 0;   // To the last byte of output.

  bool operator==(const VideoTimings&) const = default;
};

struct VideoResult {
  std::string model;
  VideoFormat format;
  VideoPlan plan;
  bool sound = true;                   // False if the soundtrack failed, and the clip is silent.
  bool prompt_encoded = true;          // False if the embeddings were supplied or cached.
  std::int64_t peak_memory_bytes = 0;  // Measured, on the device.
  VideoTimings timings;

  bool operator==(const VideoResult&) const = default;
};

}  // namespace kinevox
