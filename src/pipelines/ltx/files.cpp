#include "pipelines/ltx/files.h"

#include <functional>
#include <numeric>

#include "models/ltx/transformer/config.h"
#include "weights/safetensors.h"

namespace kinevox::ltx {
namespace {

// The values in those tensors under `w` whose full name holds `part`.
std::int64_t count_values(const Weights& w, std::string_view part = "") {
  std::int64_t count = 0;
  for (const std::string& name : w.full_names()) {
    if (name.find(part) == std::string::npos) continue;
    const Shape shape = w.source().shape(name).value();
    count += std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
  }
  return count;
}

// The autoencoder has a prefix in LTX-2.3's file, and none in its own.
std::int64_t count_vae_values(const Weights& file, std::string_view half) {
  return count_values(file / "vae" / half) + count_values(file / half);
}

}  // namespace

Weights open_weights(const std::filesystem::path& file, Device device) {
  return Weights(open_safetensors(file), device).with(device == kHost ? DType::f32 : DType::bf16);
}

PartFiles open_part_files(const VideoModel& model, Device device) {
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
  const VideoCosts published;
  return {.blocks = config.layers,
          .block = blocks / config.layers,
          .around_blocks = count_values(transformer) - blocks - count_values(transformer, "embeddings_connector"),
          // The text encoder may be absent, so its size is taken to be in proportion.
          .text_layer = blocks / config.layers * published.text_layer / published.block,
          .encoder = count_vae_values(files.video_vae, "encoder"),
          .upscaler = count_values(files.upscaler),
          .decoder = count_vae_values(files.video_vae, "decoder"),
          .sound = count_values(files.audio / "audio_vae") + count_values(files.audio / "vocoder"),
          .width = config.video.width};
}

}  // namespace kinevox::ltx
