// What a worker and its parent say to each other. Both come from the same build, so the encoding is no promise.
//
// The channel on which a worker is started carries a socket for each order one way, and pulses the other. On its own
// socket an order is followed by any more text for it, and is answered by events and then one result or error. When the
// parent stops sending there, the order is cancelled.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/error.h"
#include "request/book.h"
#include "request/cue.h"
#include "request/enhance.h"
#include "request/image.h"
#include "request/media.h"
#include "request/model.h"
#include "request/speech.h"
#include "request/transcription.h"
#include "request/video.h"

namespace kinevox {

// Load the model and warm it up. The answer is Accepted.
struct LoadOrder {
  SpeechModel model;
  Device device;
  std::optional<Quantization> quantize;

  bool operator==(const LoadOrder&) const = default;
};

// Say `request` into the file that comes with this message, on the CPU unless it names a device. The model stays loaded
// until an order names another. The answer is a SpeechResult.
struct SpeakOrder {
  SpeechRequest request;
  SpeechModel model;
  std::string output_name;  // For errors.
  bool more_text = false;   // MoreText follows. Worker::speak sets this.
};

struct MoreText {
  std::string text;
  bool last = false;
};

// Check a request without loading weights. An empty text is one that is yet to come. The answer is Accepted.
struct CheckOrder {
  SpeechRequest request;
  std::vector<std::string> languages;  // Of a model not on disk, by English name in lower case. Empty if unknown.
  std::optional<SpeechModel> model;    // If it is on disk. Then all of its own checks run, and no device is opened.
};

// The answer is a SpeechPreview.
struct PreviewOrder {
  SpeechRequest request;
  SpeechModel model;  // With no path if it is not on disk. Then the language is only the request's.
};

// Decode a recording, and refuse it unless it can be kept as a voice. The answer is an InspectedRecording.
struct InspectOrder {
  std::filesystem::path recording;
  std::optional<std::string> transcript;
};

// Resolve the format and plan the memory. `model` may have no paths yet. The answer is a PlannedVideo.
struct PlanVideoOrder {
  VideoRequest request;
  VideoModel model;
  // Plan for this much of the device's memory and all of the host's, opening no device. Without it, what is free is
  // measured, which waits for the order that is computing.
  std::optional<std::int64_t> capacity;
  bool keep_warm = false;  // As in VideoOrder.
};

// Make the clip into the file that comes with this message. The answer is a VideoResult.
struct VideoOrder {
  VideoRequest request;
  VideoModel model;
  std::string output_name;  // For errors.
  bool keep_warm = false;   // The networks stay loaded for the next order, as far as there is room.
  bool preview = false;     // Send a Still as soon as there is a picture. Worker::make_video sets this.
};

// Rewrite a prompt, with VideoProgress. The answer is an EnhancedPrompt.
struct EnhanceOrder {
  EnhanceRequest request;
  VideoModel model;  // One whose text encoder is Gemma 3.
};

// Turn the LTX cloud's pickle of a prompt's embeddings into saved embeddings for `model`, in the file that comes with
// this message. The answer is Accepted.
struct ImportEmbeddingsOrder {
  std::filesystem::path pickle;
  std::string prompt;
  VideoModel model;
};

// As PlanVideoOrder. The answer is a PlannedImage.
struct PlanImageOrder {
  ImageRequest request;
  ImageModel model;
  std::optional<std::int64_t> capacity;
  bool keep_warm = false;
};

// Make the image into the file that comes with this message, with VideoProgress. The answer is an ImageResult.
struct ImageOrder {
  ImageRequest request;
  ImageModel model;
  std::string output_name;  // For errors.
  bool keep_warm = false;   // As in VideoOrder.
};

// Load Whisper, which stays loaded as a speech model does. The answer is Accepted.
struct LoadWhisperOrder {
  WhisperModel model;
  Device device;

  bool operator==(const LoadWhisperOrder&) const = default;
};

// With SpeechProgress. The answer is a Transcript.
struct TranscribeOrder {
  TranscriptionRequest request;
  LoadWhisperOrder whisper;
};

// The answer is a Verdict.
struct VerifyOrder {
  SpokenPiece piece;
  LoadWhisperOrder whisper;
};

// The answer is a MediaInfo.
struct DescribeMediaOrder {
  std::filesystem::path file;
  int waveform = 0;  // How many peaks to give.
};

// Copy an MP4 into the file that comes with this message, with a subtitle track added. The answer is Accepted.
struct SubtitleOrder {
  std::filesystem::path clip;
  std::vector<Cue> cues;
  std::string language;     // A code or an English name. May be empty.
  std::string output_name;  // For errors.
};

// A photo, or the frame that a clip shows at `seconds`. The answer is a Still.
struct StillOrder {
  std::filesystem::path file;
  double seconds = 0;
  int longest_side = 0;                              // It is scaled down to this,
  Control::Type drawn_as = Control::Type::as_given;  // and then drawn as a control video's frame is,
  std::filesystem::path depth_model;                 // which for depth takes DPT's folder.
};

// The answer is a WorkerSurvey.
struct SurveyOrder {
  bool engine_only = false;  // Only `engine` and `version`, for which no library of CUDA is loaded.
};

using Order = std::variant<LoadOrder, SpeakOrder, MoreText, CheckOrder, PreviewOrder, InspectOrder, PlanVideoOrder,
                           VideoOrder, EnhanceOrder, ImportEmbeddingsOrder, PlanImageOrder, ImageOrder,
                           DescribeMediaOrder, StillOrder, LoadWhisperOrder, TranscribeOrder, VerifyOrder, SurveyOrder,
                           SubtitleOrder, ReadBookOrder, JoinBookOrder>;

struct Warning {
  std::string text;
};

struct Accepted {};

struct EnhancedPrompt {
  std::string text;
};

struct Still {
  std::string jpeg;
};

// What the model would be given.
struct SpeechPreview {
  std::string text;
  std::vector<std::string> pieces;
};

struct InspectedRecording {
  double duration = 0;  // Seconds.
};

// The error of an order after which the engine cannot be trusted. The worker exits.
struct Fatal {
  static constexpr int kExitCode = 70;

  Error::Details error;
};

struct WorkerMemory {
  std::int64_t resident_bytes = 0;  // Of the process, on the host.
  std::int64_t active_bytes = 0;    // In the engine's tensors, on the device that computes,
  std::int64_t cache_bytes = 0;     // kept there by its allocator for reuse,
  std::int64_t peak_bytes = 0;      // and the most that was active since the worker was last idle.

  std::int64_t driver_bytes = 0;       // All that Metal has given the process, under libtorch's MPS.
  std::int64_t recommended_bytes = 0;  // The most that Metal recommends that a process use.
  std::int64_t footprint_bytes = 0;    // What macOS charges to the process, its GPU's memory included.

  bool operator==(const WorkerMemory&) const = default;
};

// A few times a second while there are orders, and every few seconds when there are none.
struct Pulse {
  WorkerMemory memory;
  double stalled = 0;  // The most seconds for which an order has been worked on without advancing.
};

// What a worker can do on this machine.
struct WorkerSurvey {
  struct Gpu {
    Device device;
    std::string name;
    std::int64_t total_bytes = 0;
    std::string uuid;  // As nvidia-smi shows it.
  };

  std::string engine;
  std::string version;
  std::string cpu_kernels;
  int threads = 0;
  std::vector<Gpu> gpus;
  bool driver_found = false;
  std::string gpu_obstacle;           // With no GPUs: the cause and the remedy.
  std::vector<AudioFormat> formats;   // Those that FFmpeg can write here.
  bool phonemes = false;              // Whether espeak-ng works, which Piper voices need.
  std::vector<std::string> problems;  // Each is a cause and its remedy.
};

using Reply = std::variant<Pulse, WorkerMemory, SpeechStart, SpeechProgress, VideoProgress, Warning, SpeechResult,
                           Accepted, SpeechPreview, InspectedRecording, PlannedVideo, VideoResult, EnhancedPrompt,
                           PlannedImage, ImageResult, MediaInfo, Still, Transcript, Verdict, WorkerSurvey,
                           Error::Details, Fatal, Book, JoinedBook>;

// As JSON. Every string survives, also one that is not UTF-8, as a path need not be.
std::string encode(const Order& order);
std::string encode(const Reply& reply);

// These throw an `internal` Error for what encode() did not write.
Order decode_order(std::string_view json);
Reply decode_reply(std::string_view json);

}  // namespace kinevox
