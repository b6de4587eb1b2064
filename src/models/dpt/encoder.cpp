#include "models/dpt/encoder.h"

#include "tensor/ops.h"
#include "tensor/transformer.h"

namespace kinevox::dpt {
namespace {

Linear dense(const Weights& w, int in, int out) { return {w, {.in = in, .out = out, .bias = true}}; }

Tensor tokens(const Weights& w, std::string_view name, int count, int width) {
  return reshape(w.tensor(name, {1, count, width}), {count, width});
}

}  // namespace

Encoder::Layer::Layer(const Weights& w, const DepthConfig& c)
    : attention_norm(w / "layernorm_before", c.width, c.eps),
      mlp_norm(w / "layernorm_after", c.width, c.eps),
      q(dense(w / "attention.attention.query", c.width, c.width)),
      k(dense(w / "attention.attention.key", c.width, c.width)),
      v(dense(w / "attention.attention.value", c.width, c.width)),
      out(dense(w / "attention.output.dense", c.width, c.width)),
      up(dense(w / "intermediate.dense", c.width, c.inner_width)),
      down(dense(w / "output.dense", c.inner_width, c.width)),
      heads(c.heads) {}

Tensor Encoder::Layer::operator()(const Tensor& x) const {
  const Tensor normed = attention_norm(x);
  const Tensor h = x + out(attention(q(normed), k(normed), v(normed), {.heads = heads}));
  return h + down(gelu(up(mlp_norm(h))));
}

Encoder::Readout::Readout(const Weights& stage, int index, const DepthConfig& c)
    : mix(dense(stage / "readout_projects" / index / 0, 2 * c.width, c.width)),
      projection(stage / "layers" / index / "projection", {.in = c.width, .out = c.neck_widths[index], .side = 1}) {}

Tensor Encoder::Readout::operator()(const Tensor& tokens, std::int64_t side) const {
  const Tensor patches = slice(tokens, 0, 1, tokens.size(0));
  const Tensor mixed = gelu(mix(concat({patches, broadcast(slice(tokens, 0, 0, 1), patches.shape())}, 1)));
  return projection(reshape(mixed, {1, side, side, -1}));
}

Encoder::Encoder(const Weights& w, const DepthConfig& c)
    : backbone_(w / "dpt.embeddings.backbone.bit", c.backbone),
      embedding_(w / "dpt.embeddings.projection", {.in = c.backbone.widths.back(), .out = c.width, .side = 1}),
      class_token_(tokens(w, "dpt.embeddings.cls_token", 1, c.width)),
      positions_(tokens(w, "dpt.embeddings.position_embeddings", (c.side / kPatch) * (c.side / kPatch) + 1, c.width)),
      first_tap_(c.taps[0]),
      first_(w / "neck.reassemble_stage", 2, c),
      second_(w / "neck.reassemble_stage", 3, c),
      halve_(w / "neck.reassemble_stage.layers.3.resize",
             {.in = c.neck_widths[3], .out = c.neck_widths[3], .stride = 2}) {
  for (int index = 0; index <= c.taps[1]; ++index) layers_.emplace_back(w / "dpt.encoder.layer" / index, c);
}

std::vector<Tensor> Encoder::operator()(const Tensor& pixels) const {
  std::vector<Tensor> maps = backbone_(pixels);
  const std::int64_t side = maps[2].size(1);
  Tensor x = concat({class_token_, reshape(embedding_(maps[2]), {side * side, -1})}, 0) + positions_;
  for (int index = 0; const Layer& layer : layers_) {
    x = layer(x);
    if (index++ == first_tap_) maps[2] = first_(x, side);
  }
  maps.push_back(halve_(second_(x, side)));
  return maps;
}

}  // namespace kinevox::dpt
