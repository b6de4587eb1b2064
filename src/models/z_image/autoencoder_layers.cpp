#include "models/z_image/autoencoder_layers.h"

#include <utility>

#include "tensor/ops.h"
#include "tensor/transformer.h"

namespace kinevox::z_image {

Strips NormedConv::operator()(Strips x, Strips residual) const {
  const StripMap norm = norm_.over(x);
  return conv_(
      std::move(x), [&](const Tensor& strip) { return silu(norm(strip)); }, std::move(residual));
}

ResnetBlock::ResnetBlock(const Weights& w, int in, int out, int groups)
    : first_(w / "norm1", w / "conv1", in, out, groups), second_(w / "norm2", w / "conv2", out, out, groups) {
  if (in != out) shortcut_.emplace(w / "conv_shortcut", Conv2d::Spec{.in = in, .out = out, .side = 1});
}

Strips ResnetBlock::operator()(Strips x) const {
  Strips h = first_(x);
  if (shortcut_) x = (*shortcut_)(std::move(x));
  return second_(std::move(h), std::move(x));
}

Level::Level(const Weights& w, int in, int out, int depth, int groups) {
  for (int i = 0; i < depth; ++i) blocks_.emplace_back(w / "resnets" / i, i == 0 ? in : out, out, groups);
}

Strips Level::operator()(Strips x, const Tick& tick) const {
  for (const ResnetBlock& block : blocks_) {
    x = block(std::move(x));
    tick();
  }
  return x;
}

Middle::Middle(const Weights& w, int width, int groups)
    : first_(w / "resnets.0", width, width, groups),
      second_(w / "resnets.1", width, width, groups),
      norm_(w / "attentions.0.group_norm", width, groups),
      q_(w / "attentions.0.to_q", {.in = width, .out = width, .bias = true}),
      k_(w / "attentions.0.to_k", {.in = width, .out = width, .bias = true}),
      v_(w / "attentions.0.to_v", {.in = width, .out = width, .bias = true}),
      out_(w / "attentions.0.to_out.0", {.in = width, .out = width, .bias = true}) {}

Strips Middle::operator()(Strips x) const {
  x = first_(std::move(x));
  const Tensor cells = join(x);
  const Tensor normed = reshape(norm_.over(x)(concat(x, 1)), {-1, cells.size(2)});
  const Tensor mixed = out_(attention(q_(normed), k_(normed), v_(normed), {.heads = 1}));
  return second_(to_strips(cells + reshape(mixed, cells.shape()), x.front().size(1)));
}

}  // namespace kinevox::z_image
