// Which engine and device run a request, and why. Pure: the facts come in as arguments.
//
// It chooses only among what is installed here. It never asks for a download, changes a precision or names a cloud,
// and what a request forces is either honoured or refused.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "hub/catalog.h"
#include "request/messages.h"
#include "request/route.h"

namespace kinevox {

// Apple calls these gigabytes, so a Mac that is sold with 16 GB has 16 of them.
inline constexpr int kLeastUnifiedGibibytes = 15;  // For video.

struct Hardware {
  bool apple_silicon = false;
  std::int64_t memory_bytes = 0;  // All of the host's.

  // The kind that such a machine has, if any.
  Device usual_gpu() const { return apple_silicon ? kMetal : Device{.kind = Device::Kind::cuda}; }
};

struct GpuRoom {
  Device device;
  std::string name;
  std::int64_t total_bytes = 0;
  std::int64_t room_bytes = 0;  // What our running jobs leave.
  bool has_model = false;       // A worker of this engine has the workload's model there already.

  // These only choose among several.
  bool has_other_model = false;
  int peers = 0;       // Our requests there that are, like the workload, speech, or else clips and images,
  int others = 0;      // and the rest.
  bool taken = false;  // Another process holds its lease.
};

struct InstalledEngine {
  std::string version;
  std::vector<GpuRoom> gpus;
  bool driver_found = false;
  std::string gpu_obstacle;   // With no GPUs: the cause and the remedy.
  std::vector<GpuRoom> cpus;  // The parts of a divided CPU, from cpu:1 on. They share its memory.
};

// With nothing running on it.
InstalledEngine idle_engine(const WorkerSurvey& survey);

// Throws an Error for an engine that does not start. An answer may cost a process, and one `with_gpus` the loading of
// CUDA, so the router asks for no more than it needs.
using FindEngine = std::function<InstalledEngine(const std::string& name, bool with_gpus)>;

// Each has a row in the routing table.
enum class Task {
  piper,
  qwen3_tts,
  vibevoice,
  text_to_video,
  image_to_video,
  prepared_embeddings,  // Either of those two, with no text to encode.
  guided_video,         // Any of those three, by a model that takes guidance.
  audio_to_video,
  retake,
  extend,
  bridge,
  ic_lora,
  image,
  whisper
};

// That of a plain request for such a model.
Task task_of(ModelKind kind);

Task task_of(const VideoRequest& request, const VideoModel& model);

struct Workload {
  Task task = Task::qwen3_tts;
  std::string model;
  bool on_disk = true;
  std::string engine = "auto";
  std::optional<Device> device;

  // Of speech.
  std::int64_t gpu_bytes = 0;
  std::string kept_off_gpu;  // If it cannot have a GPU that it did not name: why, as a clause.
  bool joins = false;        // Someone is listening, so it would rather share a warm worker than wait for a load.

  // Of video, which like an image adapts to the memory that it finds.
  VideoQuantization quantization = VideoQuantization::none;
  VideoQuantization text_quantization = VideoQuantization::none;
  bool allow_low_memory = false;
};

inline bool is_cpu(Device device) { return device.kind == Device::Kind::cpu; }

Route choose_route(const Workload& workload, const Hardware& hardware, const FindEngine& find_engine);

// Why auto never takes this MLX, in whole sentences. Empty if it may.
std::string objection_to_mlx(const InstalledEngine& mlx);

}  // namespace kinevox
