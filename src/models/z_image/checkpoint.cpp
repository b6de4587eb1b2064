#include "models/z_image/checkpoint.h"

#include <numeric>
#include <utility>

#include "models/z_image/rope.h"
#include "tensor/ops.h"

namespace kinevox::z_image {
namespace {

constexpr double kTurboShift = 3;

// The transformer's tensors as its blocks bind them. This is done below the blocks, so that one which is streamed
// crosses to the device in bf16 and needs no work there.
class TransformerSource : public WeightSource {
 public:
  TransformerSource(std::shared_ptr<const WeightSource> stored, int head_dim)
      : stored_(std::move(stored)), head_dim_(head_dim) {
    for (const std::string& name : stored_->names()) {
      if (!name.ends_with(".scales") && !name.ends_with(".weight_scale") && !name.ends_with(".scale_weight")) continue;
      throw Error({.code = ErrorCode::bad_model,
                   .cause = stored_->file() + " is a quantised Z-Image, which is not supported.",
                   .remedy = "Use its published weights."});
    }
  }

  std::string file() const override { return stored_->file(); }
  std::vector<std::string> names() const override { return stored_->names(); }
  std::optional<Shape> shape(const std::string& name) const override { return stored_->shape(name); }

  Tensor read(const std::string& name) const override {
    const Tensor stored = stored_->read(name);
    const bool narrows = stored.dtype() == DType::f32 || stored.dtype() == DType::f16;
    Tensor tensor = narrows ? cast(stored, DType::bf16) : stored;
    const bool turns = name.ends_with("_q.weight") || name.ends_with("_k.weight");
    // A misshapen one is left for its layer to refuse.
    if (!turns || tensor.shape().empty() || tensor.size(0) % head_dim_ != 0) return tensor;
    return pairs_to_halves(tensor, head_dim_);
  }

 private:
  std::shared_ptr<const WeightSource> stored_;
  int head_dim_;
};

std::int64_t count_values(const Weights& w) {
  std::int64_t count = 0;
  for (const std::string& name : w.full_names()) {
    const Shape shape = w.source().shape(name).value();
    count += std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
  }
  return count;
}

}  // namespace

Checkpoint open_checkpoint(const std::filesystem::path& folder, Device device, const OpenWeights& open) {
  const TextConfig text = parse_text_config(Config::load(folder / "text_encoder/config.json"));
  const Config joint = Config::load(folder / "transformer/config.json");
  const TransformerConfig transformer = parse_transformer_config(joint);
  const AutoencoderConfig autoencoder = parse_autoencoder_config(Config::load(folder / "vae/config.json"));
  joint["cap_feat_dim"].require(text.decoder.attention.width);
  joint["in_channels"].require(autoencoder.channels);
  const std::filesystem::path scheduler = folder / "scheduler/scheduler_config.json";

  const Weights qwen(open(folder / "text_encoder/model.safetensors"), device);
  const auto blocks = std::make_shared<TransformerSource>(
      open(folder / "transformer/diffusion_pytorch_model.safetensors"), transformer.head_dim());
  const Weights vae(open(folder / "vae/diffusion_pytorch_model.safetensors"), device);
  return {.text = {text, qwen.has("embed_tokens.weight") ? qwen : qwen / "model"},  // A re-save drops the prefix.
          .transformer = {transformer, Weights(blocks, device).with(video_dtype(device))},
          .autoencoder = {autoencoder, vae.with(video_dtype(device))},
          .schedule_shift = exists(scheduler) ? parse_schedule_shift(Config::load(scheduler)) : kTurboShift};
}

ImageCosts measure_costs(const Checkpoint& checkpoint) {
  const auto& [c, w] = checkpoint.transformer;
  const std::int64_t blocks = count_values(w / "layers");
  const std::int64_t caption = count_values(w / "context_refiner") + count_values(w / "cap_embedder");
  return {.blocks = c.layers,
          .block = blocks / c.layers,
          .around_blocks = count_values(w) - blocks - caption,
          .caption = caption,
          .text_layer = count_values(checkpoint.text.weights / "layers" / 0),
          .text_layers = checkpoint.text.config.decoder.layers - 1,
          .decoder = count_values(checkpoint.autoencoder.weights / "decoder"),
          .width = c.width,
          .channels = checkpoint.autoencoder.config.widths.front()};
}

}  // namespace kinevox::z_image
