// A request for video and its result: the same for the command line, a server and the worker.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "request/placement.h"
#include "request/video_quantization.h"

namespace kinevox {

inline constexpr std::size_t kMostPromptBytes = 64 << 10;
inline constexpr std::size_t kMostImages = 32;
inline constexpr std::size_t kMostLoras = 16;

struct Fraction {
  int numerator = 0;
  int denominator = 1;

  double value() const { return static_cast<double>(numerator) / denominator; }
  bool operator==(const Fraction&) const = default;
};

inline constexpr Fraction kDefaultFps = {24, 1};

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

struct Lora {
  std::filesystem::path path;
  double strength = 1;
  std::optional<std::string> name;  // As a ConditioningImage's.

  bool operator==(const Lora&) const = default;
};

// What only a guided model takes.
struct Guidance {
  std::optional<int> steps;
  std::optional<std::string> negative_prompt;
  std::optional<double> cfg_scale;
  std::optional<double> audio_cfg_scale;
  std::optional<double> stg_scale;

  bool operator==(const Guidance&) const = default;
};

// A video whose structure the clip follows, by way of an IC-LoRA.
struct Control {
  enum class Type { as_given, canny, depth };

  std::filesystem::path video;
  Type type = Type::as_given;
  double strength = 1;
  std::optional<Lora> lora;  // In the place of the model's own.
  bool one_stage = false;    // At the full size, so that the IC-LoRA is in force to the end.

  bool operator==(const Control&) const = default;
};

// Makes a span of `clip` anew.
struct Retake {
  enum class Tracks { both, picture, sound };

  std::filesystem::path clip;
  double start = 0;  // In seconds.
  double end = 0;
  Tracks tracks = Tracks::both;

  bool operator==(const Retake&) const = default;
};

// Adds the request's `seconds` to `clip`.
struct Extension {
  enum class Side { end, start };

  std::filesystem::path clip;
  Side at = Side::end;

  bool operator==(const Extension&) const = default;
};

// Joins two clips with the request's `seconds` between them.
struct Bridge {
  std::filesystem::path clip;
  std::filesystem::path next_clip;

  bool operator==(const Bridge&) const = default;
};

// An unset option is one that the user did not give. Errors name a field as it is spelled here, but `image`.
struct VideoRequest {
  std::string prompt;  // UTF-8. Empty if `embeddings` stands in for it.
  std::optional<std::string> model;
  std::optional<std::filesystem::path> text_encoder;  // In the place of the model's own. No server is given one.
  std::vector<ConditioningImage> images;
  std::optional<std::filesystem::path> audio;  // The clip's sound, which the picture follows.
  std::optional<Control> control;

  // At most one of these three, which work on footage and keep its size and rate.
  std::optional<Retake> retake;
  std::optional<Extension> extension;
  std::optional<Bridge> bridge;

  std::vector<Lora> loras;
  Guidance guidance;

  std::optional<int> resolution;  // 540 for "540p".
  std::optional<Fraction> aspect;
  std::optional<Size> size;
  std::optional<double> seconds;
  bool predict_seconds = false;  // LTX-2.5 chooses the length from the prompt.
  std::optional<int> frames;
  std::optional<Fraction> fps;

  std::uint64_t seed = 0;
  std::optional<std::filesystem::path> embeddings;
  std::optional<std::filesystem::path> save_embeddings;
  bool enhance = false;           // Gemma 3 first rewrites the prompt; with cloud_embeddings, the cloud does.
  bool cloud_embeddings = false;  // The LTX cloud encodes the prompt, in the place of the text encoder.
  bool metadata = true;           // Whether the clip carries its recipe.

  // Only for the engine "cloud".
  std::optional<std::string> camera_motion;
  bool sound = true;

  std::optional<Device> device;
  std::string engine = "auto";
  std::optional<VideoQuantization> quantize;  // Unset, the weights are held as they are stored.
  std::optional<Quantization> quantize_text;  // The same for the text encoder.
  std::optional<std::int64_t> memory_limit;   // Bytes, on the device that computes.
  bool allow_low_memory = false;              // Try even with less unified memory than video is meant for.

  bool operator==(const VideoRequest&) const = default;
};

// Its verb, and the kind of its job: "video", "retake", "extend" or "bridge".
std::string_view kind_of(const VideoRequest& request);

// A file that a request reads.
struct InputFile {
  std::string_view field;
  std::filesystem::path path;
};

std::vector<InputFile> input_files(const VideoRequest& request);

// Checks all that depends on no file and no model, and throws an invalid_request that names the field at fault.
void validate(const VideoRequest& request);

// The nearest size that LTX-2 makes. A side that is out of range stays, for validate() to refuse.
Size nearest_size(Size size);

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

// A model whose files are on this machine. In Lightricks' LTX-2.3, `transformer`, `video_vae` and `audio_vae` are one
// file.
struct VideoModel {
  LtxVersion version = LtxVersion::v2_3;
  std::string name;  // For reports.
  std::filesystem::path transformer;
  std::filesystem::path video_vae;
  std::filesystem::path audio_vae;
  std::filesystem::path upscaler;
  std::filesystem::path text_encoder;   // Gemma 3's folder, or one file. Empty if embeddings are supplied.
  std::filesystem::path duration_head;  // LTX-2.5 only.

  bool guided = false;                   // A "dev" transformer, which takes Guidance,
  std::filesystem::path distilled_lora;  // and what makes it a distilled one for the second stage.
  std::filesystem::path control_lora;    // Only for a request with a Control that brings none,
  std::filesystem::path depth_model;     // and DPT's folder only for one of Type::depth.

  bool mlx_repack = false;  // The files have an MLX repack's names and layouts, and its other parts lie beside them.
  std::filesystem::path text_projection;  // Beside a GGUF transformer of LTX-2.3, which lacks it.

  // As they are stored: the transformer's blocks, and the text encoder's layers.
  VideoQuantization quantization = VideoQuantization::none;
  VideoQuantization text_quantization = VideoQuantization::none;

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
  std::int64_t kept_text_bytes = 0;  // Of the text encoder, if that stays too, with the upscaler and the decoders.
  VideoQuantization quantization = VideoQuantization::none;       // Of the blocks,
  VideoQuantization text_quantization = VideoQuantization::none;  // and of the text encoder's layers.
  bool loads_ahead = false;  // The transformer is loaded while the prompt is encoded.

  bool operator==(const VideoPlan&) const = default;
};

struct PlannedVideo {
  VideoFormat format;  // Of the result.
  VideoPlan plan;
  VideoFormat window;  // The most that the model works on at once. It is on the model's grid.
  int parts = 1;       // How many windows it makes, one after another.

  bool operator==(const PlannedVideo&) const = default;
};

// In the order of running. A request may skip some.
enum class VideoPhase {
  uploading,  // These three are the cloud's.
  waiting_for_cloud,
  downloading,
  enhancing_prompt,
  encoding_prompt,
  encoding_images,
  encoding_source,  // Footage, sound or a control video.
  loading,
  first_stage,
  upscaling,
  second_stage,
  denoising,  // In a single stage.
  decoding_sound,
  decoding_frames,
  writing  // The source's frames together with the new ones, or a still image.
};

struct VideoProgress {
  VideoPhase phase = VideoPhase::encoding_prompt;
  double done = 0;  // Of `total` blocks, images or steps; or a share of 1.
  int total = 1;
  int part = 0;  // Of `parts`, from 0. The phases begin again with each.
  int parts = 1;
  double fraction = 0;  // Of the whole job. It never falls.

  bool operator==(const VideoProgress&) const = default;
};

struct VideoEvents {
  std::function<void(const VideoProgress&)> progress = [](const VideoProgress&) {};
  std::function<void(const std::string&)> warning = [](const std::string&) {};  // Whole sentences.
  std::function<void(const std::string& jpeg)> preview;  // If set, it gets a picture as soon as there is one.
};

// In seconds.
struct VideoTimings {
  double prompt = 0;
  double load = 0;     // Encoding the images and loading the transformer.
  double denoise = 0;  // Both stages and the upscaler.
  double decode = 0;   // To the last byte of output.

  bool operator==(const VideoTimings&) const = default;
};

struct LoraMatch {
  std::string name;
  double strength = 1;
  int matched = 0;  // Of the file's
  int tensors = 0;  // tensors.

  bool operator==(const LoraMatch&) const = default;
};

// The frames of a result that the model made, from `first` up to but not including `end`.
struct FrameSpan {
  int first = 0;
  int end = 0;

  bool operator==(const FrameSpan&) const = default;
};

struct VideoResult {
  std::string model;
  PlannedVideo planned;
  std::optional<FrameSpan> span;  // Of work on footage.
  std::vector<LoraMatch> loras;
  bool sound = true;                   // False if the soundtrack failed, and the clip is silent.
  bool prompt_encoded = true;          // False if the embeddings were supplied or cached.
  std::int64_t peak_memory_bytes = 0;  // Measured, on the device.
  VideoTimings timings;
  std::optional<std::string> enhanced_prompt;  // If Gemma rewrote it on this machine.
  std::string encoder;                         // Of the picture, as FFmpeg calls it.

  bool operator==(const VideoResult&) const = default;
};

}  // namespace kinevox
