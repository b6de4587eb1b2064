// Makes LTX-2.3 clips of 896x512x121 on a GPU, from embeddings to bytes of frames and samples on the host, with random
// weights in the layout of the files in FOLDER. It prints a JSON report of each.
//
// usage: bench-video FOLDER kept CLIPS       with every network kept on the GPU
//        bench-video FOLDER planned GIB      one clip, as the memory plan runs it under that limit
#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "base/stopwatch.h"
#include "bench/driver.h"
#include "models/ltx/clip.h"
#include "random_weights.h"
#include "request/video_plan.h"
#include "tensor/engine.h"
#include "tensor/memory.h"
#include "tensor/ops.h"
#include "weights/safetensors.h"

namespace kinevox::ltx {
namespace {

using Json = nlohmann::ordered_json;

constexpr Device kGpu{.kind = Device::Kind::cuda};
constexpr ClipShape kShape{.frames = 121, .height = 512, .width = 896, .fps = 24};

// In the order of ClipPhase.
constexpr std::array kPhases = {"images", "first_stage", "upscaling", "second_stage", "sound", "frames"};

// The seconds and the peak memory of each phase.
class PhaseLog {
 public:
  void enter(const char* phase) {
    if (phase == phase_) return;
    synchronize(kGpu);
    report_["seconds"][phase_] = watch_.seconds();
    report_["peak_bytes"][phase_] = peak_memory(kGpu);
    reset_peak_memory(kGpu);
    phase_ = phase;
    watch_ = {};
  }

  Json finish() {
    enter(nullptr);
    return report_;
  }

 private:
  const char* phase_ = "loading";
  Stopwatch watch_;
  Json report_;
};

ClipJob random_job() {
  const NoiseSource noise = noise_from(Random(0));
  return {.shape = kShape, .text = {noise({1024, 4096}), noise({1024, 2048})}, .noise = noise};
}

Json measure_clip(Parts parts, const ClipJob& job) {
  std::weak_ptr<const Transformer> transformer;
  parts.transformer = [&transformer, load = parts.transformer] {
    auto loaded = load();
    transformer = loaded;
    return loaded;
  };
  TransferRate streamed;
  std::size_t bytes = 0;
  PhaseLog log;
  const auto progress = [&](ClipPhase phase, double done, int total) {
    log.enter(kPhases.at(static_cast<std::size_t>(phase)));
    if (phase == ClipPhase::second_stage && done == total) streamed = transformer.lock()->streaming_rate();
  };
  make_clip(parts, job,
            {.progress = progress,
             .sound = [](const Tensor& samples) { to_floats(samples); },
             .sound_failed = [](const Error& error) { throw std::runtime_error(error.what()); },
             .frames = [&](const Tensor& frames) { bytes += to_bytes(to_pixels(frames)).size(); }});
  Json report = log.finish();
  report["frames"] = bytes / kShape.height / kShape.width / 3;
  report["streamed"] = {{"bytes", streamed.bytes}, {"seconds", streamed.seconds}};
  return report;
}

Json with_all_kept(const PartFiles& files, int clips) {
  Parts parts = load_in_turn(files);
  parts.transformer = kept(parts.transformer);
  parts.upscaler = kept(parts.upscaler);
  parts.audio_decoder = kept(parts.audio_decoder);
  parts.vocoder = kept(parts.vocoder);
  parts.decoder = kept(parts.decoder);
  Json reports;
  for (int clip = 0; clip < clips; ++clip) reports.push_back(measure_clip(parts, random_job()));
  return reports;
}

Json as_planned(const PartFiles& files, std::int64_t limit) {
  const VideoFormat format{.width = kShape.width, .height = kShape.height, .frames = kShape.frames, .fps = {24, 1}};
  const VideoPlan plan = plan_video(format, /*images=*/0, {},
                                    {.device = kGpu,
                                     .free_bytes = available_memory(kGpu),
                                     .free_host_bytes = available_memory(kHost),
                                     .limit = limit});
  if (plan.tile_size != 0) throw std::invalid_argument("that limit would need tiles, which this does not measure");
  limit_memory(kGpu, plan.available_bytes);
  Json report =
      measure_clip(load_in_turn(files, {.resident = plan.resident_blocks, .pinned = plan.pinned}), random_job());
  report["resident_blocks"] = plan.resident_blocks;
  report["predicted_bytes"] = plan.peak_bytes;
  return report;
}

void run(const std::vector<std::string>& arguments) {
  open_device(kGpu);
  const auto file = [&](const char* name) {
    const auto layout = open_safetensors(std::filesystem::path(arguments.at(0)) / name);
    return Weights(random_weights(layout), kGpu).with(video_dtype(kGpu));
  };
  const Weights whole = file("ltx-2.3-22b-distilled-1.1.safetensors");
  const PartFiles files = {whole, whole, file("ltx-2.3-spatial-upscaler-x2-1.1.safetensors"), whole};
  const int number = std::stoi(arguments.at(2));
  const Json report =
      arguments.at(1) == "kept" ? with_all_kept(files, number) : as_planned(files, std::int64_t{number} << 30);
  fmt::print("{}\n", report.dump());
}

}  // namespace
}  // namespace kinevox::ltx

int main(int argc, char** argv) { return kinevox::run_driver(kinevox::ltx::run, argc, argv); }
