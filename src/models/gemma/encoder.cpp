#include "models/gemma/encoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tensor/ops.h"
#include "weights/gguf.h"
#include "weights/quantizing.h"

namespace kinevox::gemma {
namespace {

Weights language_model(const Weights& checkpoint) {
  for (const char* prefix : {"language_model.model", "model.language_model", "model"}) {
    Weights w = checkpoint / prefix;
    if (!w.has("embed_tokens.weight")) continue;
    for (const char* scales : {"weight_scale", "scale_weight"}) {
      if (!(w / "layers.0.mlp.up_proj").has(scales)) continue;
      throw Error({.code = ErrorCode::bad_model,
                   .cause = fmt::format("{} is a Gemma quantised otherwise than for MLX, which is not supported.",
                                        w.source().file()),
                   .remedy = "Use its bf16 weights."});
    }
    return w;
  }
  throw bad_model_file(checkpoint.source().file(), "holds no Gemma language model");
}

std::variant<Tensor, Quantized, GgufMatrix> embedding_table(const Weights& w, const EncoderConfig& c) {
  if (std::optional<GgufMatrix> packed = gguf_matrix(w, c.vocabulary, c.width)) return *std::move(packed);
  const int bits = static_cast<int>(w.stored_quantization(c.width));
  if (bits == 0) return w.stored("weight", {c.vocabulary, c.width});
  return w.packed(c.vocabulary, c.width, bits);
}

Tensor rows_of(const Tensor& table, const std::vector<int>& rows) {
  return take_rows(table, from_ints(rows, table.device()));
}

Tensor pick(const Tensor& packed, const std::vector<int>& rows) {
  std::vector<Tensor> picked;
  picked.reserve(rows.size());
  for (const int row : rows) picked.push_back(slice(packed, 0, row, row + 1));
  return concat(picked, 0);
}

Tensor rows_of(const Quantized& table, const std::vector<int>& rows) {
  return dequantize({pick(table.codes, rows), pick(table.scales, rows), pick(table.biases, rows), table.bits});
}

Tensor rows_of(const GgufMatrix& table, const std::vector<int>& rows) {
  return from_gguf({pick(table.blocks, rows)}, DType::f32, kHost);
}

}  // namespace

Encoder::Encoder(const Weights& checkpoint, const EncoderConfig& config, const Residency& residency,
                 const LoadProgress& progress)
    : config_(config),
      weights_(language_model(checkpoint)),
      embedding_(embedding_table(weights_ / "embed_tokens", config)),
      norm_(weights_ / "norm", config.width, config),
      layers_(
          weights_ / "layers", config.layers(), residency,
          [c = config](const Weights& w, int index) { return Layer(w, c, c.is_global[index] ? c.global : c.local); },
          progress) {}

Tensor Encoder::embed(std::span<const int> ids) const {
  std::vector<int> rows(ids.begin(), ids.end());
  for (int& id : rows) {
    if (std::ranges::count(config_.placeholders, id) > 0) id = config_.padding;
    if (id < 0 || id >= config_.vocabulary) {
      throw bad_model_file(weights_.source().file(), fmt::format("has no token {}, which its tokenizer gives", id));
    }
  }
  const Tensor vectors = std::visit([&](const auto& table) { return rows_of(table, rows); }, embedding_);
  // The reference rounds the factor too: in bf16, √3840 is 62.
  const float factor = std::sqrt(static_cast<float>(config_.width));
  return cast(to_device(vectors, weights_.device()), weights_.dtype()) *
         cast(from_floats({&factor, 1}, {1}, weights_.device()), weights_.dtype());
}

std::vector<Tensor> Encoder::operator()(std::span<const int> ids, const std::function<void()>& after_layer) const {
  const int tokens = static_cast<int>(ids.size());
  if (tokens < 1 || tokens > config_.window) {
    throw Error(
        {.code = ErrorCode::invalid_request,
         .field = "prompt",
         .cause = fmt::format("The prompt has {} tokens, and this Gemma reads 1 to {}.", tokens, config_.window),
         .remedy = "Change its length."});
  }
  const Rope local(config_.local, tokens, weights_.device());
  const Rope global(config_.global, tokens, weights_.device());
  std::vector<Tensor> states = {embed(ids)};
  layers_.for_each([&](const Layer& layer, int index) {
    states.push_back(layer(states.back(), config_.is_global[index] ? global : local));
    if (after_layer) after_layer();
  });
  states.back() = norm_(states.back());
  return states;
}

Weights with_layers_in(Quantization quantization, const Weights& checkpoint) {
  return quantizing(checkpoint, (language_model(checkpoint) / "layers").name(), for_video(quantization));
}

Tensor Encoder::read_on(const Tensor& tokens, Past& past, const std::function<void()>& after_layer) const {
  const int count = static_cast<int>(tokens.size(0));
  const Rope local(config_.local, count, weights_.device(), past.position);
  const Rope global(config_.global, count, weights_.device(), past.position);
  Tensor x = tokens;
  layers_.for_each([&](const Layer& layer, int index) {
    x = layer(x, config_.is_global[index] ? global : local, &past.layers[index]);
    after_layer();
  });
  past.position += count;
  return norm_(slice(x, 0, count - 1, count));
}

Linear Encoder::tied_head() const {
  return {weights_ / "embed_tokens", {.in = config_.width, .out = config_.vocabulary}};
}

}  // namespace kinevox::gemma
