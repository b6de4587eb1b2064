#include "models/ltx/video_vae/encoder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stdexcept>

#include "models/ltx/checkpoint.h"
#include "models/ltx/video_vae/layers.h"

namespace kinevox::ltx {
namespace {

Tensor causal_conv(const Tensor& x, const Filter& filter) {
  return conv3d(pad(x, 0, 2, 0, Padding::replicate), filter, kPadSpace);
}

Tensor activated_conv(const Tensor& x, const Filter& filter, const Tensor& residual = {}) {
  return conv3d(pixel_norm_silu(x, kPixelNormEps, /*before=*/2), filter, kPadSpace, residual);
}

struct Entry {
  Filter filter;

  Tensor operator()(const Tensor& pixels) const { return causal_conv(patchify(pixels), filter); }
};

struct Residual {
  ResFilters filters;

  Tensor operator()(const Tensor& x) const {
    return activated_conv(activated_conv(x, filters.first), filters.second, x);
  }
};

// The shortcut averages neighbouring channels of the rearranged input down to the output's width.
struct Downsample {
  Filter filter;
  Scale scale;

  Tensor operator()(const Tensor& input) const {
    // The first frame makes a pair with itself.
    const Tensor x = scale.frames == 2 ? pad(input, 0, 1, 0, Padding::replicate) : input;
    const Tensor y = space_to_depth(causal_conv(x, filter), scale);
    const Tensor groups = reshape(space_to_depth(x, scale), {y.size(0), y.size(1), y.size(2), y.size(3), -1});
    return y + reshape(mean(groups, -1), y.shape());
  }
};

struct Exit {
  Filter filter;

  Tensor operator()(const Tensor& x) const { return activated_conv(x, filter); }
};

// Without the last output, which is the variance.
Filter mean_filter(const Weights& w, int in) {
  const Tensor weight = w.stored("weight", {kLatentChannels + 1, in, 3, 3, 3});
  const Tensor bias = w.stored("bias", {kLatentChannels + 1});
  return {slice(weight, 0, 0, kLatentChannels), slice(bias, 0, 0, kLatentChannels), w.dtype(), w.device()};
}

}  // namespace

VideoEncoder::VideoEncoder(const VideoVaeConfig& config) : statistics_(config), dtype_(config.root.dtype()) {
  const Weights w = config.root / "encoder";
  int width = outputs_of(w / "conv_in.conv");
  layers_.emplace_back(Entry{cube_filter(w / "conv_in", 3 * kPatch * kPatch, width)});
  for (int i = 0; const Scale scale : config.encoder) {
    const Weights block = w / "down_blocks" / i++;
    if (scale.volume() == 1) {
      for (const ResFilters& filters : res_filters(block, width)) layers_.emplace_back(Residual{filters});
      continue;
    }
    const int out = outputs_of(block / "conv.conv");
    if (width % out != 0) throw block.unfit("conv.conv.weight", "with outputs that do not divide its inputs");
    layers_.emplace_back(Downsample{cube_filter(block / "conv", width, out), scale});
    width = out * scale.volume();
  }
  layers_.emplace_back(Exit{mean_filter(w / "conv_out.conv", width)});
}

Tensor VideoEncoder::operator()(const Tensor& pixels) const {
  const Shape shape = pixels.shape();
  if (shape.size() != 4 || shape[0] % kLatentScale.frames != 1 || shape[1] % kLatentScale.height != 0 ||
      shape[2] % kLatentScale.width != 0 || shape[3] != 3) {
    throw std::invalid_argument(fmt::format("cannot encode [{}], which is off the grid", fmt::join(shape, ", ")));
  }
  Tensor x = cast(pixels, dtype_);
  for (const auto& layer : layers_) x = layer(x);
  return statistics_.normalize(x);
}

}  // namespace kinevox::ltx
