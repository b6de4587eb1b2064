#include "pipelines/ltx/files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "models/ltx/transformer/config.h"
#include "models/ltx/transformer/gguf.h"
#include "pipelines/ltx/repack.h"
#include "request/checks.h"
#include "weights/gguf.h"
#include "weights/overlay.h"
#include "weights/safetensors.h"

namespace kinevox::ltx {
namespace {

// The size of those tensors under `w` whose full name holds `part`, in bf16 values. A word of packed codes is two, and
// a code of fp8 or a byte of GGUF's blocks is half of one.
std::int64_t count_values(const Weights& w, std::string_view part = "") {
  const WeightSource& file = w.source();
  std::int64_t bytes = 0;
  for (const std::string& name : w.full_names()) {
    if (name.find(part) == std::string::npos) continue;
    const Shape shape = file.shape(name).value();
    const bool packed = name.ends_with(".weight") && file.shape(name.substr(0, name.rfind('.')) + ".scales");
    const std::int64_t size = packed ? 4 : name.ends_with(kGgufBlocks) || file.shape(name + "_scale") ? 1 : 2;
    bytes += std::accumulate(shape.begin(), shape.end(), size, std::multiplies());
  }
  return bytes / 2;
}

// The autoencoder has a prefix in LTX-2.3's file, and none in its own.
std::int64_t count_vae_values(const Weights& file, std::string_view half) {
  return count_values(file / "vae" / half) + count_values(file / half);
}

Weights blocks_in(const Weights& checkpoint) { return checkpoint / kTransformerPrefix / "transformer_blocks"; }

// Lightricks' fp8 files leave a few blocks in bf16.
VideoQuantization quantization_of(const Weights& checkpoint) {
  const int width = read_transformer_config(checkpoint).video.width;
  const std::string gguf_type = checkpoint.source().metadata(kGgufMainType).value_or("");
  if (!gguf_type.empty()) return for_gguf(gguf_type);
  const Weights blocks = blocks_in(checkpoint);
  const auto is_scale = [](const std::string& name) { return name.ends_with(".weight_scale"); };
  if (std::ranges::any_of(blocks.full_names(), is_scale)) return VideoQuantization::fp8;
  return for_video((blocks / "0.ff.net.2").stored_quantization(std::int64_t{4} * width));
}

// Rounding twice would cost quality, and widening would bring none back.
VideoQuantization held_as(VideoQuantization stored, std::optional<VideoQuantization> asked) {
  if (stored == VideoQuantization::none || asked.value_or(stored) == stored) return asked.value_or(stored);
  throw refusal("quantize", fmt::format("This model's weights are stored with the quantisation {}.", to_string(stored)),
                "Leave the option out, or use the BF16 weights.");
}

Weights quantized(const Weights& checkpoint, std::optional<VideoQuantization> asked) {
  if (!asked) return checkpoint;
  const VideoQuantization stored = quantization_of(checkpoint);
  if (held_as(stored, asked) == stored) return checkpoint;
  return with_blocks_in(*asked, checkpoint);
}

std::shared_ptr<const WeightSource> open_transformer(const VideoModel& model) {
  if (!is_gguf(model.transformer)) return open_safetensors(model.transformer);
  auto source = open_gguf_transformer(model.transformer);
  if (model.text_projection.empty()) return source;
  const auto projections = open_safetensors(model.text_projection);
  Weights(projections, kHost).shape("text_embedding_projection.video_aggregate_embed.weight");  // Refuses another file.
  return overlaid(std::move(source), projections, "text_embedding_projection.");
}

}  // namespace

Weights root_of(std::shared_ptr<const WeightSource> source, Device device) {
  return Weights(std::move(source), device).with(video_dtype(device)).as_stored();
}

Weights open_weights(const std::filesystem::path& file, Device device) {
  return root_of(open_safetensors(file), device);
}

PartFiles open_part_files(const VideoModel& model, Device device, std::optional<VideoQuantization> quantize) {
  if (model.mlx_repack) {
    const Weights whole = root_of(open_repack(model.transformer), device);
    return {.transformer = quantized(whole, quantize),
            .video_vae = whole,
            .upscaler = root_of(open_repacked_upscaler(model.upscaler), device),
            .audio = whole};
  }
  const Weights transformer = root_of(open_transformer(model), device);
  const auto open = [&](const std::filesystem::path& file) {
    return file == model.transformer ? transformer : open_weights(file, device);
  };
  return {.transformer = quantized(transformer, quantize),
          .video_vae = open(model.video_vae),
          .upscaler = open(model.upscaler),
          .audio = open(model.audio_vae)};
}

VideoCosts measure_costs(const PartFiles& files) {
  const TransformerConfig config = read_transformer_config(files.transformer);
  const Weights transformer = files.transformer / kTransformerPrefix;
  const VideoQuantization quantization = quantization_of(files.transformer);
  std::vector<std::int64_t> sizes(config.layers);
  for (int block = 0; block < config.layers; ++block) sizes[block] = count_values(blocks_in(files.transformer) / block);
  // What some blocks have over the smallest is counted as always there, also in each slot for a streamed one.
  const auto [smallest, largest] = std::ranges::minmax(sizes);
  const std::int64_t whole = count_values(transformer) - count_values(transformer, "embeddings_connector");
  const VideoCosts published;
  return {.blocks = config.layers,
          .block = smallest,
          .around_blocks = whole - config.layers * smallest + Conveyor::kSlots * (largest - smallest),
          // The text encoder may be absent, so its size is taken to be in proportion.
          .text_layer = std::llround(smallest / size_share(quantization)) * published.text_layer / published.block,
          .encoder = count_vae_values(files.video_vae, "encoder"),
          .upscaler = count_values(files.upscaler),
          .decoder = count_vae_values(files.video_vae, "decoder"),
          .sound = count_values(files.audio / "audio_vae") + count_values(files.audio / "vocoder"),
          .width = config.video.width,
          .quantization = quantization};
}

VideoCosts costs_of(const VideoModel& model, std::optional<VideoQuantization> quantize) {
  if (!model.transformer.empty()) return measure_costs(open_part_files(model, kHost, quantize));
  return published_costs(held_as(model.quantization, quantize));
}

}  // namespace kinevox::ltx
