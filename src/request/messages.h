// What a worker and its parent say to each other. The parent gives one order at a time; the worker replies with any
// number of events, then one answer or an error. Both come from the same build, so the encoding is no promise.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/error.h"
#include "request/model.h"
#include "request/speech.h"
#include "request/video.h"

namespace kinevox {

// Say `request` into the file that comes with this message. The answer is a SpeechResult.
struct SpeakOrder {
  SpeechRequest request;
  SpeechModel model;
  std::string output_name;  // For errors.
};

// Check what can be checked of a request without its model, which would be a long download. The answer is Accepted.
struct CheckOrder {
  SpeechRequest request;
  std::vector<std::string> languages;  // The model's, by English name in lower case. Empty if they are unknown.
};

// Resolve the format and plan the memory. `model` may have no paths yet. The answer is a PlannedVideo.
struct PlanVideoOrder {
  VideoRequest request;
  VideoModel model;
};

// Make the clip into the file that comes with this message. The answer is a VideoResult.
struct VideoOrder {
  VideoRequest request;
  VideoModel model;
  std::string output_name;  // For errors.
};

// The answer is a WorkerSurvey.
struct SurveyOrder {};

using Order = std::variant<SpeakOrder, CheckOrder, PlanVideoOrder, VideoOrder, SurveyOrder>;

struct Warning {
  std::string text;
};

struct Accepted {};

struct WorkerMemory {
  std::int64_t resident_bytes = 0;  // Of the process, on the host.
  std::int64_t active_bytes = 0;    // In the engine's tensors, on the device that computes,
  std::int64_t cache_bytes = 0;     // kept there by its allocator for reuse,
  std::int64_t peak_bytes = 0;      // and the most that was active since the worker was last idle.

  bool operator==(const WorkerMemory&) const = default;
};

// What a worker can do on this machine.
struct WorkerSurvey {
  struct Gpu {
    Device device;
    std::string name;
    std::int64_t total_bytes = 0;
  };

  std::string engine;
  std::string version;
  std::string cpu_kernels;
  int threads = 0;
  std::vector<Gpu> gpus;
  std::vector<AudioFormat> formats;   // Those that FFmpeg can write here.
  bool phonemes = false;              // Whether espeak-ng works, which Piper voices need.
  std::vector<std::string> problems;  // Each is a cause and its remedy.
};

using Reply = std::variant<SpeechProgress, VideoProgress, Warning, SpeechResult, Accepted, PlannedVideo, VideoResult,
                           WorkerSurvey, Error::Details>;

// As JSON. Every string survives, also one that is not UTF-8, as a path need not be.
std::string encode(const Order& order);
std::string encode(const Reply& reply);

// These throw an `internal` Error for what encode() did not write.
Order decode_order(std::string_view json);
Reply decode_reply(std::string_view json);

}  // namespace kinevox
