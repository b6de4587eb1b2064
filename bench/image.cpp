// Makes square Z-Image images in 8 steps, from a prompt's tokens to bytes of pixels on the host, with random weights in
// the layout of the files in FOLDER. It prints a JSON report of each, and of the transformer's products alone.
//
// usage: bench-image FOLDER DEVICE SIDE GIB      where GIB is the limit on the last image's memory
#include "models/z_image/image.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "base/random.h"
#include "base/stopwatch.h"
#include "bench/driver.h"
#include "models/z_image/rope.h"
#include "nn/linear.h"
#include "random_weights.h"
#include "request/image_rules.h"
#include "request/video_progress.h"
#include "tensor/engine.h"
#include "tensor/memory.h"
#include "tensor/ops.h"

namespace kinevox::z_image {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kPromptTokens = 128;
constexpr int kWarmRuns = 3;

Tensor random_values(const Shape& shape, Device device) {
  const std::int64_t count = std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
  return from_floats(Random(0).normal(count), shape, device);
}

// With a prompt of its own, so that the text encoder runs.
Json measure(const Checkpoint& checkpoint, ImageJob job, WarmParts& warm) {
  const Device device = job.plan.memory.device;
  job.ids.assign(kPromptTokens, warm.ids.empty() ? 0 : warm.ids.front() + 1);
  Json report = {{"predicted_bytes", job.plan.memory.peak_bytes}, {"resident_blocks", job.plan.memory.resident_blocks}};
  std::string phase = "encoding_prompt";
  release_memory(device);
  reset_peak_memory(device);
  Stopwatch watch;
  const auto enter = [&](std::string_view next) {
    if (next == phase) return;
    synchronize(device);
    report["seconds"][phase] = std::exchange(watch, {}).seconds();
    report["peak_bytes"][phase] = peak_memory(device);
    reset_peak_memory(device);
    phase = next;
  };
  const auto progress = [&](const VideoProgress& now) { enter(to_string(now.phase)); };
  report["pixels"] = to_bytes(to_pixels(make_image(checkpoint, job, warm, progress))).size() / 3;
  enter("");
  return report;
}

// The seconds of every step's matrix products and attention, with nothing between them.
double products_alone(const Checkpoint& checkpoint, const ImageJob& job) {
  const auto& [c, weights] = checkpoint.transformer;
  const Weights w = weights / "layers" / 0;
  const Linear square(w / "attention.to_v", {.in = c.width, .out = c.width});
  const Linear up(w / "feed_forward.w1", {.in = c.width, .out = c.mlp_width()});
  const Linear down(w / "feed_forward.w2", {.in = c.mlp_width(), .out = c.width});
  const int patches = padded_length(job.size.width * job.size.height / (kImageGrid * kImageGrid));
  const Tensor joint = cast(random_values({patches + kPromptTokens, c.width}, w.device()), w.dtype());
  const int heads = c.heads;
  const auto block = [&](const Tensor& x) {
    square(attention(square(x), square(x), square(x), {.heads = heads}));
    up(x);
    down(up(x));
  };
  block(joint);
  synchronize(w.device());
  const Stopwatch watch;
  for (int step = 0; step < job.steps; ++step) {
    for (int i = 0; i < c.refiner_layers; ++i) block(slice(joint, 0, 0, patches));
    for (int i = 0; i < c.layers; ++i) block(joint);
  }
  synchronize(w.device());
  return watch.seconds();
}

void run(const std::vector<std::string>& arguments) {
  const Device device = parse_device(arguments.at(1)).value_or(kHost);
  const int side = std::stoi(arguments.at(2));
  open_device(device);
  const Checkpoint checkpoint = open_checkpoint(arguments.at(0), device, [](const std::filesystem::path& file) {
    return random_weights(open_safetensors(file));
  });
  VideoMemory memory{.device = device,
                     .free_bytes = available_memory(device),
                     .free_host_bytes = available_memory(kHost),
                     .keep_warm = true};
  ImageJob job{.size = {side, side}, .steps = kDefaultImageSteps};
  job.plan = plan_image(job.size, measure_costs(checkpoint), memory);
  ImageJob edit = job;
  edit.picture = random_values({side, side, 3}, kHost) * 0.4F;
  edit.skipped_steps = skipped_steps({.image = "photo"});

  WarmParts warm;
  Json report = {{"first", measure(checkpoint, job, warm)}};
  for (int i = 0; i < kWarmRuns; ++i) report["from_text"].push_back(measure(checkpoint, job, warm));
  for (int i = 0; i < kWarmRuns; ++i) report["from_image"].push_back(measure(checkpoint, edit, warm));
  warm = {};
  report["products_seconds"] = products_alone(checkpoint, job);

  memory.keep_warm = false;
  memory.limit = std::stoll(arguments.at(3)) << 30;
  job.plan = plan_image(job.size, measure_costs(checkpoint), memory);
  if (device != kHost) limit_memory(device, job.plan.memory.available_bytes);
  report["limited"] = measure(checkpoint, job, warm);
  fmt::print("{}\n", report.dump());
}

}  // namespace
}  // namespace kinevox::z_image

int main(int argc, char** argv) { return kinevox::run_driver(kinevox::z_image::run, argc, argv); }
