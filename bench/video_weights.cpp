// What the way of holding and moving LTX-2.3's weights costs, on a GPU. FOLDER has full-size files. It prints a JSON
// report.
//
// usage: bench-video-weights FOLDER error    each quantisation's distance from bf16, with random weights
//        bench-video-weights FOLDER load     the transformer's way from the page cache to the GPU, and a prompt's
//        bench-video-weights FOLDER text BITS...  a kept text encoder in each of these forms
#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/stopwatch.h"
#include "bench/driver.h"
#include "models/ltx/early_load.h"
#include "models/ltx/text/prompt_encoder.h"
#include "models/ltx/transformer/sampler.h"
#include "random_weights.h"
#include "tensor/engine.h"
#include "tensor/memory.h"
#include "video_jobs.h"
#include "weights/safetensors.h"

namespace kinevox::ltx {
namespace {

using Json = nlohmann::ordered_json;
using enum VideoQuantization;

constexpr Device kGpu{.kind = Device::Kind::cuda};
constexpr int kRuns = 3;
constexpr int kPromptLength = 128;

Weights on_gpu(std::shared_ptr<const WeightSource> source) {
  return Weights(std::move(source), kGpu).with(video_dtype(kGpu));
}

double distance(const Tensor& actual, const Tensor& expected) {
  const std::vector<float> a = to_floats(actual), b = to_floats(expected);
  double error = 0, size = 0;
  for (std::size_t i = 0; i < b.size(); ++i) {
    error += std::pow(a[i] - b[i], 2);
    size += std::pow(b[i], 2);
  }
  return std::sqrt(error / size);
}

// Of one pass's velocities, on the first stage of 896x512x121.
Json errors(const Weights& checkpoint) {
  const NoiseSource noise = noise_from(Random(0));
  const Both<Track> tracks = {video_track(to_device(noise({16, 8, 14, 128}), kGpu), 24),
                              audio_track(to_device(noise({126, 128}), kGpu))};
  const Both<Tensor> text = plain_job(checkpoint, {}).text;
  const auto velocity = [&](const Weights& w) {
    const Transformer transformer(w);
    return transformer({tracks.video.latent, tracks.audio.latent}, {0.725F, 0.725F}, transformer.prepare(tracks, text))
        .front();
  };
  const Both<Tensor> plain = velocity(checkpoint);
  Json report;
  const auto compare = [&](const std::string& name, const Weights& w) {
    const Both<Tensor> other = velocity(w);
    report[name] = {{"video", distance(other.video, plain.video)}, {"audio", distance(other.audio, plain.audio)}};
  };
  compare("float32", checkpoint.with(DType::f32));
  for (const auto quantization : {fp8, eight_bits, four_bits}) {
    compare(to_string(quantization), with_blocks_in(quantization, checkpoint));
  }
  return report;
}

// A `cold` run takes its memory from the driver. Warm ones follow one that is not timed.
template <class Work>
Json measure(bool cold, const Work& work) {
  Json report;
  if (!cold) work();
  for (int run = 0; run < kRuns; ++run) {
    if (cold) release_memory(kGpu);
    reset_peak_memory(kGpu);
    const Stopwatch watch;
    const auto made = work();
    synchronize(kGpu);
    report["seconds"].push_back(watch.seconds());
  }
  report["peak_bytes"] = peak_memory(kGpu);
  return report;
}

std::vector<int> prompt() {
  std::vector<int> ids(kPromptLength);
  std::iota(ids.begin(), ids.end(), 1000);
  return ids;
}

Json loading(const TextModel& model) {
  const Weights& file = model.transformer;
  const auto encode = [&] {
    const Both<Tensor> text = PromptEncoder(model, {0, /*pinned=*/false})(prompt());
    return to_floats(text.video);
  };
  Json report;
  const auto add = [&](const char* name, const auto& work) {
    report[name] = measure(/*cold=*/true, work);
    fmt::print(stderr, "{}: {}\n", name, report[name].dump());  // For a run that fails later.
  };
  add("transformer", [&] { return Transformer(file); });
  add("prompt, from the file", encode);
  add("both at once", [&] {
    EarlyLoad early({file, file, file, file}, {});
    encode();
    return early.take([](int /*done*/, int /*total*/) {});
  });
  add("transformer, rounded to fp8", [&] { return Transformer(with_blocks_in(fp8, file)); });
  add("its blocks, only sent and rounded", [&] {
    const Weights blocks = with_blocks_in(fp8, file) / kTransformerPrefix / "transformer_blocks";
    std::vector<Tensor> tensors;
    for (const std::string& name : blocks.full_names()) tensors.push_back(blocks.source().read(name));
    return tensors;
  });
  return report;
}

Json kept_encoder(TextModel model, Quantization quantization) {
  model.gemma = gemma::with_layers_in(quantization, model.gemma);
  release_memory(kGpu);
  const Stopwatch watch;
  const PromptEncoder encoder(model, {});
  Json report = {{"loading", watch.seconds()}, {"bytes", allocator_memory(kGpu).active}};
  report.update(measure(/*cold=*/false, [&] { return encoder(prompt()); }));
  return report;
}

void run(const std::vector<std::string>& arguments) {
  open_device(kGpu);
  const std::filesystem::path folder = arguments.at(0), gemma = folder / "gemma-3-12b-it-qat-q4_0-unquantized";
  const auto file = open_safetensors(folder / "ltx-2.3-22b-distilled-1.1.safetensors");
  const TextModel model = {on_gpu(file), on_gpu(open_safetensors(gemma / "model.safetensors")),
                           gemma::parse_config(Config::load(gemma / "config.json"))};
  Json report;
  if (arguments.at(1) == "error") {
    report = errors(on_gpu(random_weights(file)));
  } else if (arguments.at(1) == "load") {
    report = loading(model);
  } else {
    for (std::size_t i = 2; i < arguments.size(); ++i)
      report[arguments[i]] = kept_encoder(model, parse_quantization(arguments[i]));
  }
  fmt::print("{}\n", report.dump());
}

}  // namespace
}  // namespace kinevox::ltx

int main(int argc, char** argv) { return kinevox::run_driver(kinevox::ltx::run, argc, argv); }
