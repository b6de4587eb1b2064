#include "models/ltx/text/duration_head.h"

#include <fmt/core.h>

#include <cmath>

#include "models/ltx/checkpoint.h"
#include "nn/linear.h"
#include "tensor/ops.h"
#include "tensor/transformer.h"

namespace kinevox::ltx {
namespace {

struct HeadConfig {
  int width, queries, heads, hidden_width;
};

// The published file sets none of these.
HeadConfig read_config(const Weights& checkpoint) {
  const Config stored = stored_config(checkpoint)["duration_head"];
  const HeadConfig c = {.width = stored["pooler_hidden_dim"].size_or(256),
                        .queries = stored["num_queries"].size_or(1),
                        .heads = stored["num_pooler_heads"].size_or(4),
                        .hidden_width = stored["mlp_hidden"].size_or(256)};
  if (c.width % c.heads != 0) throw stored.unfit("whose heads do not divide its width");
  return c;
}

// [tokens, the stream's width] to [tokens, width], marked with their modality.
Tensor tagged(const Weights& w, const HeadConfig& c, std::string_view modality, const Tensor& embeddings) {
  const Linear input(w / fmt::format("{}_input_proj", modality),
                     {.in = static_cast<int>(embeddings.size(1)), .out = c.width, .bias = true});
  return input(cast(to_device(embeddings, w.device()), w.dtype())) +
         w.tensor(fmt::format("{}_modality_emb", modality), {c.width});
}

// Learned queries attend to `tokens`, giving [1, queries · width].
Tensor pool(const Weights& w, const HeadConfig& c, const Tensor& tokens) {
  const Tensor weights = w.stored("cross_attn.in_proj_weight", {3 * c.width, c.width});  // Of queries, keys and values.
  const Tensor biases = w.tensor("cross_attn.in_proj_bias", {3 * c.width});
  const auto project = [&](const Tensor& x, int third) {
    const auto rows = [&](const Tensor& all) { return slice(all, 0, third * c.width, (third + 1) * c.width); };
    return linear(x, Matrix(rows(weights), w.device()), {.bias = rows(biases)});
  };
  const Tensor q = project(w.tensor("query_tokens", {c.queries, c.width}), 0);
  const Linear out(w / "cross_attn.out_proj", {.in = c.width, .out = c.width, .bias = true});
  return reshape(out(attention(q, project(tokens, 1), project(tokens, 2), {.heads = c.heads})), {1, -1});
}

}  // namespace

double predict_seconds(const Weights& checkpoint, const Both<Tensor>& embeddings) {
  const HeadConfig c = read_config(checkpoint);
  const Weights w = checkpoint.with(DType::f32) / "duration_head";  // A bf16 logarithm would be frames off.
  const Tensor tokens = concat({tagged(w, c, "video", embeddings.video), tagged(w, c, "audio", embeddings.audio)}, 0);
  const Tensor pooled = pool(w / "attention_pooler", c, tokens);
  const Linear hidden(w / "mlp_hidden", {.in = static_cast<int>(pooled.size(1)), .out = c.hidden_width, .bias = true});
  const Linear out(w / "mlp_out", {.in = c.hidden_width, .out = 1, .bias = true});
  return std::exp(static_cast<double>(to_floats(out(hidden(pooled, {.gelu = true}))).front()));
}

}  // namespace kinevox::ltx
