// Makes LTX-2.3 clips of 896x512x121 on a GPU, from embeddings to bytes of frames and samples on the host, with random
// weights in the layout of the files in FOLDER. It prints a JSON report of each.
//
// usage: bench-video FOLDER kept CLIPS [QUANTIZE [WIDTH HEIGHT]]   with every network kept on the GPU
//        bench-video FOLDER planned GIB [QUANTIZE [GEMMA]]         one clip, as the plan runs it under that limit
//        bench-video FOLDER pipelines cuda   a clip of each pipeline, with the transformer kept; or small ones on `cpu`
//
// QUANTIZE may also be a GGUF file, which is then the transformer, with its own values. GEMMA is its folder or
// GGUF file; with it, a prompt of the greatest length is encoded first.
#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/gguf_file.h"
#include "base/stopwatch.h"
#include "bench/driver.h"
#include "models/gemma/gguf.h"
#include "models/ltx/clip.h"
#include "models/ltx/text/prompt_encoder.h"
#include "models/ltx/transformer/gguf.h"
#include "random_weights.h"
#include "request/video_plan.h"
#include "tensor/engine.h"
#include "tensor/memory.h"
#include "tensor/ops.h"
#include "video_jobs.h"
#include "weights/overlay.h"
#include "weights/safetensors.h"

namespace kinevox::ltx {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kCheckpoint = "ltx-2.3-22b-distilled-1.1.safetensors";
constexpr Device kGpu{.kind = Device::Kind::cuda};
constexpr ClipShape kShape{.frames = 121, .height = 512, .width = 896, .fps = 24};
constexpr ClipShape kSmallShape{.frames = 17, .height = 128, .width = 128, .fps = 24};

// In the order of ClipPhase.
constexpr std::array kPhases = {"images",       "source",     "first_stage", "upscaling",
                                "second_stage", "only_stage", "sound",       "frames"};

// The seconds and the peak memory of each phase.
class PhaseLog {
 public:
  PhaseLog(Device device, const char* first) : device_(device), phase_(first) { reset_peak_memory(device_); }

  void enter(const char* phase) {
    if (phase == phase_) return;
    synchronize(device_);
    report_["seconds"][phase_] = watch_.seconds();
    report_["peak_bytes"][phase_] = peak_memory(device_);
    reset_peak_memory(device_);
    phase_ = phase;
    watch_ = {};
  }

  Json finish() {
    enter(nullptr);
    return report_;
  }

 private:
  Device device_;
  const char* phase_;
  Stopwatch watch_;
  Json report_;
};

Json measure_clip(Parts parts, const ClipJob& job) {
  std::weak_ptr<const Transformer> transformer;
  parts.transformer = [&transformer, load = parts.transformer] {
    auto loaded = load();
    transformer = loaded;
    return loaded;
  };
  TransferRate streamed;
  std::size_t bytes = 0;
  PhaseLog log(parts.device, "loading");
  const auto progress = [&](ClipPhase phase, double done, int total) {
    log.enter(kPhases.at(static_cast<std::size_t>(phase)));
    if (phase == ClipPhase::second_stage && done == total) streamed = transformer.lock()->streaming_rate();
  };
  ClipSink sink = {.progress = progress,
                   .sound = [](const Tensor& samples) { to_floats(samples); },
                   .sound_failed = [](const Error& error) { throw std::runtime_error(error.what()); },
                   .frames = [&](const Tensor& frames) { bytes += to_bytes(to_pixels(frames)).size(); }};
  if (job.source.sound && !job.source.anew.audio) sink.sound = nullptr;  // The clip gets the recording itself.
  make_clip(parts, job, sink);
  Json report = log.finish();
  report["frames"] = bytes / job.shape.height / job.shape.width / 3;
  report["streamed"] = {{"bytes", streamed.bytes}, {"seconds", streamed.seconds}};
  return report;
}

Json with_all_kept(const PartFiles& files, int clips, const ClipShape& shape) {
  Parts parts = load_in_turn(files);
  parts.transformer = kept(parts.transformer);
  parts.upscaler = kept(parts.upscaler);
  parts.audio_decoder = kept(parts.audio_decoder);
  parts.vocoder = kept(parts.vocoder);
  parts.decoder = kept(parts.decoder);
  Json reports;
  for (int clip = 0; clip < clips; ++clip) reports.push_back(measure_clip(parts, plain_job(files.transformer, shape)));
  return reports;
}

VideoFormat format_of(const ClipShape& shape) { return {shape.width, shape.height, shape.frames, kDefaultFps}; }

VideoCosts costs_of(const std::string& form) {
  if (!is_gguf(form)) return published_costs(parse_video_quantization(form));
  const GgufFile file(form);
  VideoCosts costs{.block = 0, .quantization = for_gguf(file.main_type())};
  for (const auto& [name, entry] : file.tensors()) {
    if (name.starts_with("transformer_blocks.0.")) costs.block += std::ssize(entry.bytes) / 2;
  }
  return costs;
}

// `checkpoint` has the projections, and the connectors too unless `form` is a GGUF file.
TextModel open_text_model(const std::filesystem::path& checkpoint, const std::string& form,
                          const std::filesystem::path& gemma) {
  const Weights whole = Weights(open_safetensors(checkpoint), kGpu).with(video_dtype(kGpu));
  const Weights transformer = is_gguf(form)
                                  ? whole.with(overlaid(open_gguf_transformer(form), open_safetensors(checkpoint),
                                                        "text_embedding_projection."))
                                  : whole;
  if (is_gguf(gemma)) {
    const auto file = std::make_shared<const GgufFile>(gemma);
    return {transformer, whole.with(gemma::gguf_weights(file)), gemma::gguf_config(*file)};
  }
  return {transformer, whole.with(open_safetensors(gemma / "model.safetensors")),
          gemma::parse_config(Config::load(gemma / "config.json"))};
}

Json measure_prompt(const TextModel& model) {
  std::vector<int> ids(kPromptTokens);
  std::iota(ids.begin(), ids.end(), 1000);
  PhaseLog log(kGpu, "prompt");
  PromptEncoder(model, {0, /*pinned=*/false})(ids);
  Json report = log.finish();
  release_memory(kGpu);
  return report;
}

Json as_planned(const PartFiles& files, std::int64_t limit, const VideoCosts& costs,
                const std::optional<TextModel>& text) {
  const VideoPlan plan = plan_video(format_of(kShape), /*images=*/0, costs,
                                    {.device = kGpu,
                                     .free_bytes = available_memory(kGpu),
                                     .free_host_bytes = available_memory(kHost),
                                     .limit = limit});
  if (plan.tile_size != 0) throw std::invalid_argument("that limit would need tiles, which this does not measure");
  limit_memory(kGpu, plan.available_bytes);
  Json report = text ? measure_prompt(*text) : Json::object();
  report.merge_patch(measure_clip(load_in_turn(files, {.resident = plan.resident_blocks, .pinned = plan.pinned}),
                                  plain_job(files.transformer, kShape)));
  report["resident_blocks"] = plan.resident_blocks;
  report["predicted_bytes"] = plan.peak_bytes;
  report["host_peak_bytes"] = peak_memory(kHost);
  return report;
}

// One that fails is reported as such, and does not cost the others' figures.
Json each_pipeline(const PartFiles& files, const std::filesystem::path& folder) {
  Parts parts = load_in_turn(files);
  parts.transformer = kept(parts.transformer);
  const std::vector<BenchJob> jobs =
      pipeline_jobs(files.transformer, folder, parts.device == kHost ? kSmallShape : kShape);
  for (const BenchJob& bench : jobs) {  // Between them, these two warm up every network.
    if (bench.name == "plain" || bench.name == "retake") measure_clip(parts, bench.job);
  }
  constexpr std::int64_t kPlenty = std::int64_t{1} << 40;
  const VideoMemory memory = {
      .device = parts.device, .free_bytes = kPlenty, .free_host_bytes = kPlenty, .keep_warm = true};
  Json reports;
  for (const auto& [name, job, costs] : jobs) {
    try {
      release_memory(parts.device);
      reports[name] = measure_clip(parts, job);
      reports[name]["predicted_bytes"] =
          plan_video(format_of(job.shape), static_cast<int>(job.images.size()), costs, memory).peak_bytes;
    } catch (const std::exception& error) {
      reports[name] = {{"error", error.what()}};
    }
  }
  return reports;
}

void run(const std::vector<std::string>& arguments) {
  const Device device = arguments.at(2) == "cpu" ? kHost : kGpu;
  open_device(device);
  const auto file = [&](const char* name) {
    const auto layout = open_safetensors(std::filesystem::path(arguments.at(0)) / name);
    return Weights(random_weights(layout), device).with(video_dtype(device));
  };
  const Weights whole = file(kCheckpoint);
  const std::string form = arguments.size() > 3 ? arguments[3] : "none";
  const Weights transformer =
      is_gguf(form) ? whole.with(open_gguf_transformer(form)) : with_blocks_in(parse_video_quantization(form), whole);
  const PartFiles files = {transformer, whole, file("ltx-2.3-spatial-upscaler-x2-1.1.safetensors"), whole};
  if (arguments.at(1) == "pipelines") return fmt::print("{}\n", each_pipeline(files, arguments.at(0)).dump());
  const int number = std::stoi(arguments.at(2));
  if (arguments.at(1) == "planned") {
    std::optional<TextModel> text;
    if (arguments.size() > 4)
      text = open_text_model(std::filesystem::path(arguments[0]) / kCheckpoint, form, arguments[4]);
    return fmt::print("{}\n", as_planned(files, std::int64_t{number} << 30, costs_of(form), text).dump());
  }
  ClipShape shape = kShape;
  if (arguments.size() > 4) {
    shape.width = std::stoi(arguments[4]);
    shape.height = std::stoi(arguments.at(5));
  }
  fmt::print("{}\n", with_all_kept(files, number, shape).dump());
}

}  // namespace
}  // namespace kinevox::ltx

int main(int argc, char** argv) { return kinevox::run_driver(kinevox::ltx::run, argc, argv); }
