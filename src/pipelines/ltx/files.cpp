#include "pipelines/ltx/files.h"

#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "models/ltx/transformer/config.h"
#include "pipelines/ltx/repack.h"
#include "weights/safetensors.h"

namespace kinevox::ltx {
namespace {

// The size of those tensors under `w` whose full name holds `part`, in bf16 values. A word of packed codes is two.
std::int64_t count_values(const Weights& w, std::string_view part = "") {
  std::int64_t count = 0;
  for (const std::string& name : w.full_names()) {
    if (name.find(part) == std::string::npos) continue;
    const Shape shape = w.source().shape(name).value();
    const bool packed = name.ends_with(".weight") && w.source().shape(name.substr(0, name.rfind('.')) + ".scales");
    count += std::accumulate(shape.begin(), shape.end(), std::int64_t{packed ? 2 : 1}, std::multiplies());
  }
  return count;
}

// The autoencoder has a prefix in LTX-2.3's file, and none in its own.
std::int64_t count_vae_values(const Weights& file, std::string_view half) {
  return count_values(file / "vae" / half) + count_values(file / half);
}

// Of a matrix's size in bf16, with its scales and biases.
double packed_share(Quantization quantization) {
  return quantization == Quantization::none ? 1 : static_cast<int>(quantization) / 16.0 + 2.0 / Quantized::kGroupSize;
}

// A GPU may expand a packed matrix for its product, to float32 and then to bf16. The largest is the feed-forward's.
std::int64_t unpacking_bytes(Quantization quantization, std::int64_t width) {
  return quantization == Quantization::none ? 0 : (4 + 2) * width * 4 * width;
}

Weights root_of(std::shared_ptr<const WeightSource> source, Device device) {
  return Weights(std::move(source), device).with(video_dtype(device)).as_stored();
}

}  // namespace

Weights open_weights(const std::filesystem::path& file, Device device) {
  return root_of(open_safetensors(file), device);
}

PartFiles open_part_files(const VideoModel& model, Device device) {
  if (model.mlx_repack) {
    const Weights whole = root_of(open_repack(model.transformer), device);
    return {.transformer = whole,
            .video_vae = whole,
            .upscaler = root_of(open_repacked_upscaler(model.upscaler), device),
            .audio = whole};
  }
  const Weights transformer = open_weights(model.transformer, device);
  const auto open = [&](const std::filesystem::path& file) {
    return file == model.transformer ? transformer : open_weights(file, device);
  };
  return {.transformer = transformer,
          .video_vae = open(model.video_vae),
          .upscaler = open(model.upscaler),
          .audio = open(model.audio_vae)};
}

VideoCosts measure_costs(const PartFiles& files) {
  const TransformerConfig config = read_transformer_config(files.transformer);
  const Weights transformer = files.transformer / kTransformerPrefix;
  const std::int64_t blocks = count_values(transformer / "transformer_blocks");
  const Quantization quantization =
      (transformer / "transformer_blocks.0.ff.net.2").stored_quantization(std::int64_t{4} * config.video.width);
  const VideoCosts published;
  return {.blocks = config.layers,
          .block = blocks / config.layers,
          .around_blocks = count_values(transformer) - blocks - count_values(transformer, "embeddings_connector"),
          // The text encoder may be absent, so its size is taken to be in proportion.
          .text_layer = std::llround(blocks / packed_share(quantization) / config.layers) * published.text_layer /
                        published.block,
          .encoder = count_vae_values(files.video_vae, "encoder"),
          .upscaler = count_values(files.upscaler),
          .decoder = count_vae_values(files.video_vae, "decoder"),
          .sound = count_values(files.audio / "audio_vae") + count_values(files.audio / "vocoder"),
          .width = config.video.width,
          .unpacking_bytes = unpacking_bytes(quantization, config.video.width)};
}

VideoCosts costs_of(const VideoModel& model) {
  if (!model.transformer.empty()) return measure_costs(open_part_files(model, kHost));
  VideoCosts costs;
  costs.block = std::llround(costs.block * packed_share(model.quantization));
  costs.unpacking_bytes = unpacking_bytes(model.quantization, costs.width);
  return costs;
}

}  // namespace kinevox::ltx
