#include "jobs/router.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>
#include <utility>

#include "hub/wording.h"
#include "request/checks.h"

namespace kinevox {
namespace {

constexpr std::pair kOldestTorch{2, 11};
constexpr std::string_view kPinnedMlx = "0.32.5";  // A test holds it to requirements/mlx.txt.

enum class Load { light_speech, speech, image, video };  // Light speech gains nothing from a GPU.

enum class Mlx {
  preferred,  // Auto takes it on Apple Silicon, if nothing stands in the way.
  on_request  // It passes parity, so a request may force it.
};

struct Rule {
  Task task;
  const char* name;
  Load load;
  Mlx mlx;
};

// Torch runs every row, and takes all that MLX does not.
constexpr auto kRules = std::to_array<Rule>({
    {Task::piper, "Piper", Load::light_speech, Mlx::on_request},
    {Task::qwen3_tts, "Qwen3-TTS", Load::speech, Mlx::preferred},
    {Task::vibevoice, "VibeVoice", Load::speech, Mlx::on_request},
    {Task::text_to_video, "text-to-video", Load::video, Mlx::preferred},
    {Task::image_to_video, "image-to-video", Load::video, Mlx::preferred},
    {Task::prepared_embeddings, "video from prepared embeddings", Load::video, Mlx::on_request},
    {Task::guided_video, "a guided model", Load::video, Mlx::on_request},
    {Task::audio_to_video, "audio-to-video", Load::video, Mlx::on_request},
    {Task::retake, "a retake", Load::video, Mlx::on_request},
    {Task::extend, "extending a clip", Load::video, Mlx::on_request},
    {Task::bridge, "bridging two clips", Load::video, Mlx::on_request},
    {Task::ic_lora, "IC-LoRA", Load::video, Mlx::on_request},
    {Task::image, "making an image", Load::image, Mlx::on_request},
    {Task::whisper, "Whisper", Load::speech, Mlx::on_request},
});

Error unavailable(const char* field, std::string cause, std::string remedy = "") {
  return Error(
      {.code = ErrorCode::unavailable, .field = field, .cause = std::move(cause), .remedy = std::move(remedy)});
}

void check_torch(const std::string& text) {
  std::pair version{0, 0};
  const char* end = text.data() + text.size();
  if (const char* dot = std::from_chars(text.data(), end, version.first).ptr; dot != end) {
    std::from_chars(dot + 1, end, version.second);
  }
  if (version >= kOldestTorch) return;
  throw unavailable("engine", fmt::format("Kinevox does not run on torch {}.", text),
                    fmt::format("Build it with torch {}.{} or later.", kOldestTorch.first, kOldestTorch.second));
}

bool has_room(const Workload& workload, const GpuRoom& gpu) {
  return workload.gpu_bytes <= gpu.room_bytes || gpu.has_model;
}

// Null if none has room.
const GpuRoom* best_of(const std::vector<GpuRoom>& devices, const Workload& workload) {
  const auto rank = [&](const GpuRoom& one) {
    return std::tuple(!has_room(workload, one), one.taken, workload.joins && !one.has_model, one.peers, !one.has_model,
                      one.others, one.has_other_model, -one.total_bytes);
  };
  const auto best = std::ranges::min_element(devices, {}, rank);
  return best != devices.end() && has_room(workload, *best) ? &*best : nullptr;
}

Route place_as_asked(const Workload& workload, Device device, const InstalledEngine& engine) {
  Route route{.device = device, .reason = fmt::format("The request names {}.", to_string(device))};
  if (device == kHost) return route;
  const auto gpu = std::ranges::find(engine.gpus, device, &GpuRoom::device);
  if (gpu != engine.gpus.end()) {
    route.must_queue = !has_room(workload, *gpu);
    return route;
  }
  if (engine.gpus.empty()) throw unavailable("device", engine.gpu_obstacle);
  throw unavailable("device", fmt::format("There is no usable {}.", to_string(device)),
                    fmt::format("Use {}; `kinevox doctor` lists the GPUs.", to_string(engine.gpus.front().device)));
}

Route fall_back_to_host(std::string_view because) {
  return {.reason = fmt::format("Running on the CPU, because {}.", because), .fallback = true};
}

class Routing {
 public:
  Routing(const Workload& workload, const Hardware& hardware, const FindEngine& find_engine)
      : workload_(workload),
        hardware_(hardware),
        find_engine_(find_engine),
        rule_(*std::ranges::find(kRules, workload.task, &Rule::task)) {}

  Route route() const {
    check_request();
    if (workload_.engine != "auto") return run_on(workload_.engine, find(workload_.engine), ", as asked.");
    std::string because = case_against_mlx();
    if (because.empty()) {
      try {
        const InstalledEngine mlx = find(kMlx);
        if (const std::string objection = objection_to_mlx(mlx); !objection.empty()) {
          because = ". " + objection;
        } else if (Route route = run_on(kMlx, mlx, for_the_task()); !is_cpu(route.device)) {
          return route;
        } else {
          because = kFasterOnCpu;
        }
      } catch (const Error& error) {
        because = fmt::format(", since MLX does not start: {}", error.what());
      }
    }
    return run_on(kTorch, find(kTorch), because);
  }

 private:
  static constexpr const char* kFasterOnCpu = ", which has the tuned kernels for a CPU.";

  // What takes no engine to refuse.
  void check_request() const {
    check_engine(workload_.engine);
    const Device device = workload_.device.value_or(kHost);
    if (device == kMetal && !hardware_.apple_silicon) {
      throw unavailable("device", "Only a Mac with Apple Silicon has the device metal.", "Use auto.");
    }
    if (workload_.engine == kMlx && device.kind == Device::Kind::cuda) {
      throw refusal("engine", fmt::format("MLX runs on Apple's GPU or a CPU, and not on {}.", to_string(device)),
                    "Leave out either the engine or the device.");
    }
    const std::int64_t gibibytes = hardware_.memory_bytes >> 30;
    if (rule_.load == Load::video && hardware_.apple_silicon && gibibytes < kLeastUnifiedGibibytes &&
        !workload_.allow_low_memory) {
      throw refusal("allow_low_memory",
                    fmt::format("Local video needs {} GB of unified memory, and this Mac has {} GB.",
                                kLeastUnifiedGibibytes, gibibytes),
                    "To try anyway, add --allow-low-memory, or allow_low_memory in JSON. It will be slow, and may "
                    "still run out of memory.");
    }
  }

  // What is known before MLX is started, as the end of a sentence on the engine. Empty if there is nothing.
  std::string case_against_mlx() const {
    if (!hardware_.apple_silicon) return ", as always on auto outside Apple Silicon.";
    if (rule_.mlx != Mlx::preferred) return for_the_task();
    if (workload_.device && workload_.device != kMetal) return kFasterOnCpu;
    if (rule_.load != Load::video || (workload_.on_disk && workload_.quantization == VideoQuantization::none))
      return "";
    return ", since auto takes MLX only for BF16 weights that are on disk.";
  }

  std::string for_the_task() const { return fmt::format(", which auto takes for {} on Apple Silicon.", rule_.name); }

  InstalledEngine find(const std::string& name) const {
    // Loading CUDA would double the time to a Piper voice's first word.
    const bool on_host = workload_.device ? workload_.device == kHost : rule_.load == Load::light_speech;
    InstalledEngine engine = find_engine_(name, /*with_gpus=*/!on_host);
    if (name == kTorch) check_torch(engine.version);
    return engine;
  }

  Route place(const InstalledEngine& engine) const {
    if (workload_.device) return place_as_asked(workload_, *workload_.device, engine);
    if (rule_.load == Load::light_speech) return {.reason = "A Piper voice is small, so it runs on the CPU."};
    if (engine.gpus.empty()) {
      return {.reason = engine.driver_found ? "Running on the CPU. " + engine.gpu_obstacle
                                            : "It runs on the CPU, since the engine has no GPU.",
              .fallback = engine.driver_found};
    }
    if (!workload_.kept_off_gpu.empty()) return fall_back_to_host(workload_.kept_off_gpu);
    if (const GpuRoom* best = best_of(engine.gpus, workload_)) {
      return {.device = best->device,
              .reason = fmt::format("It runs on {} ({}){}.", to_string(best->device), best->name,
                                    best->has_model && engine.gpus.size() > 1 ? ", which has the model loaded" : "")};
    }
    const GpuRoom& gpu = *std::ranges::max_element(engine.gpus, {}, &GpuRoom::total_bytes);
    const bool crowded = workload_.gpu_bytes <= gpu.total_bytes;
    return fall_back_to_host(fmt::format("{} needs about {} and {} {}", workload_.model,
                                         format_bytes(workload_.gpu_bytes),
                                         crowded ? "other jobs leave the GPU" : "the GPU has",
                                         format_bytes(crowded ? gpu.room_bytes : gpu.total_bytes)));
  }

  Route run_on(const std::string& name, const InstalledEngine& engine, std::string_view because) const {
    Route route = place(engine);
    if (const GpuRoom* part = route.device == kHost ? best_of(engine.cpus, {.joins = workload_.joins}) : nullptr) {
      route.device = part->device;
      route.reason += fmt::format(" It takes {}{}.", to_string(part->device),
                                  part->has_model ? ", which has the model loaded" : "");
    }
    route.engine = name;
    route.version = engine.version;
    route.reason += fmt::format(" The engine is {} {}{}", name, engine.version, because);
    if (!workload_.on_disk) route.reason += fmt::format(" The weights of {} are not on disk yet.", workload_.model);
    route.quality_warning = quality_warning();
    return route;
  }

  std::string quality_warning() const {
    const auto warning = [](std::string_view whose, VideoQuantization quantization) {
      return fmt::format(
          "{} weights are rounded to {}, which can cost picture and sound quality. The BF16 weights are the reference.",
          whose, describe_quantization(to_string(quantization)));
    };
    if (workload_.quantization != VideoQuantization::none) return warning("This model's", workload_.quantization);
    if (workload_.text_quantization == VideoQuantization::none) return "";
    return warning("The text encoder's", workload_.text_quantization);
  }

  const Workload& workload_;
  const Hardware& hardware_;
  const FindEngine& find_engine_;
  const Rule& rule_;
};

}  // namespace

InstalledEngine idle_engine(const WorkerSurvey& survey) {
  InstalledEngine engine{
      .version = survey.version, .driver_found = survey.driver_found, .gpu_obstacle = survey.gpu_obstacle};
  for (const WorkerSurvey::Gpu& gpu : survey.gpus) {
    engine.gpus.push_back({gpu.device, gpu.name, gpu.total_bytes, /*room_bytes=*/gpu.total_bytes});
  }
  return engine;
}

Task task_of(ModelKind kind) {
  if (kind.variant == ModelKind::Variant::video) return Task::text_to_video;
  if (kind.variant == ModelKind::Variant::image) return Task::image;
  if (kind.variant == ModelKind::Variant::whisper) return Task::whisper;
  if (kind.variant == ModelKind::Variant::piper) return Task::piper;
  return kind.variant == ModelKind::Variant::vibevoice ? Task::vibevoice : Task::qwen3_tts;
}

Task task_of(const VideoRequest& request, const VideoModel& model) {
  if (request.retake) return Task::retake;
  if (request.extension) return Task::extend;
  if (request.bridge) return Task::bridge;
  if (request.control) return Task::ic_lora;
  if (request.audio) return Task::audio_to_video;
  if (model.guided) return Task::guided_video;
  if (request.embeddings || request.cloud_embeddings) return Task::prepared_embeddings;
  return request.images.empty() ? Task::text_to_video : Task::image_to_video;
}

Route choose_route(const Workload& workload, const Hardware& hardware, const FindEngine& find_engine) {
  return Routing(workload, hardware, find_engine).route();
}

std::string objection_to_mlx(const InstalledEngine& mlx) {
  if (mlx.version != kPinnedMlx) {
    return fmt::format("MLX is at {}, and auto takes only {}; build Kinevox again to get that.", mlx.version,
                       kPinnedMlx);
  }
  return mlx.gpus.empty() ? "MLX finds no GPU." : "";
}

}  // namespace kinevox
