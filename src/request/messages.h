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
#include "request/model.h"
#include "request/speech.h"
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
  bool keep_warm = false;   // The transformer stays loaded for the next order, if there is room for that.
};

// The answer is a WorkerSurvey.
struct SurveyOrder {
  bool engine_only = false;  // Only `engine` and `version`, for which no library of CUDA is loaded.
};

using Order = std::variant<LoadOrder, SpeakOrder, MoreText, CheckOrder, PreviewOrder, InspectOrder, PlanVideoOrder,
                           VideoOrder, SurveyOrder>;

struct Warning {
  std::string text;
};

struct Accepted {};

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

using Reply =
    std::variant<Pulse, WorkerMemory, SpeechStart, SpeechProgress, VideoProgress, Warning, SpeechResult, Accepted,
                 SpeechPreview, InspectedRecording, PlannedVideo, VideoResult, WorkerSurvey, Error::Details, Fatal>;

// As JSON. Every string survives, also one that is not UTF-8, as a path need not be.
std::string encode(const Order& order);
std::string encode(const Reply& reply);

// These throw an `internal` Error for what encode() did not write.
Order decode_order(std::string_view json);
Reply decode_reply(std::string_view json);

}  // namespace kinevox
