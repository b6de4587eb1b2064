#include "models/ltx/video_vae/encoder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stdexcept>
#include <utility>

#include "models/ltx/checkpoint.h"
#include "models/ltx/video_vae/layers.h"

namespace kinevox::ltx {
namespace {

// A convolution over each frame of a stream and the two before it. Before the first frame come copies of it.
struct CausalConv {
  Filter filter;
  Tensor tail;

  Tensor operator()(Tensor x, bool last, const Tensor& residual = {}) {
    x = tail ? concat({tail, x}, 0) : pad(x, 0, 2, 0, Padding::replicate);
    tail = last ? Tensor() : compact(slice(x, 0, x.size(0) - 2, x.size(0)));
    return conv3d(x, filter, kPadSpace, residual);
  }
};

Tensor activate(const Tensor& x) { return pixel_norm_silu(x, kPixelNormEps); }

struct Entry {
  CausalConv conv;

  Tensor operator()(const Tensor& pixels, bool last) { return conv(patchify(pixels), last); }
};

struct EncoderResidual {
  CausalConv first, second;

  Tensor operator()(const Tensor& x, bool last) {
    Tensor h = first(activate(x), last);
    h = activate(h);
    return second(std::move(h), last, x);
  }
};

// The shortcut averages neighbouring channels of the rearranged input down to the output's width.
struct Downsample {
  CausalConv conv;
  Scale scale;

  Tensor operator()(Tensor x, bool last) {
    // The clip's first frame makes a pair with itself.
    if (scale.frames == 2 && !conv.tail) x = pad(x, 0, 1, 0, Padding::replicate);
    const Tensor y = space_to_depth(conv(x, last), scale);
    const Tensor groups = reshape(space_to_depth(x, scale), {y.size(0), y.size(1), y.size(2), y.size(3), -1});
    return y + reshape(mean(groups, -1), y.shape());
  }
};

struct EncoderExit {
  CausalConv conv;

  Tensor operator()(const Tensor& x, bool last) { return conv(activate(x), last); }
};

// Without the last output, which is the variance.
Filter mean_filter(const Weights& w, int in) {
  const Tensor weight = w.stored("weight", {kLatentChannels + 1, in, 3, 3, 3});
  const Tensor bias = w.stored("bias", {kLatentChannels + 1});
  return {slice(weight, 0, 0, kLatentChannels), slice(bias, 0, 0, kLatentChannels), w.dtype(), w.device()};
}

}  // namespace

VideoEncoder::VideoEncoder(const VideoVaeConfig& config)
    : statistics_(config), dtype_(config.root.dtype()), device_(config.root.device()) {
  const Weights w = config.root / "encoder";
  int width = outputs_of(w / "conv_in.conv");
  layers_.emplace_back(Entry{{cube_filter(w / "conv_in", 3 * kPatch * kPatch, width)}});
  for (int i = 0; const Scale scale : config.encoder) {
    const Weights block = w / "down_blocks" / i++;
    if (scale.volume() == 1) {
      for (const ResFilters& filters : res_filters(block, width)) {
        layers_.emplace_back(EncoderResidual{{filters.first}, {filters.second}});
      }
      continue;
    }
    const int out = outputs_of(block / "conv.conv");
    if (width % out != 0) throw block.unfit("conv.conv.weight", "with outputs that do not divide its inputs");
    layers_.emplace_back(Downsample{{cube_filter(block / "conv", width, out)}, scale});
    width = out * scale.volume();
  }
  layers_.emplace_back(EncoderExit{{mean_filter(w / "conv_out.conv", width)}});
}

Tensor VideoEncoder::operator()(int frames, const FrameSource& source) const {
  if (frames % kLatentScale.frames != 1) {
    throw std::invalid_argument(fmt::format("cannot encode {} frames, which is off the grid", frames));
  }
  std::vector<Layer> layers = layers_;
  std::vector<Tensor> latents;
  for (int first = 0, count = 1; first < frames; first += count, count = kLatentScale.frames) {
    Tensor x = source(first, count);
    if (const Shape shape = x.shape(); shape.size() != 4 || shape[0] != count || shape[1] % kLatentScale.height != 0 ||
                                       shape[2] % kLatentScale.width != 0 || shape[3] != 3) {
      throw std::invalid_argument(fmt::format("cannot encode [{}], which is off the grid", fmt::join(shape, ", ")));
    }
    x = cast(to_device(x, device_), dtype_);
    for (Layer& layer : layers) x = layer(std::move(x), /*last=*/first + count == frames);
    latents.push_back(statistics_.normalize(x));
  }
  return concat(latents, 0);
}

Tensor VideoEncoder::operator()(const Tensor& pixels) const {
  return (*this)(static_cast<int>(pixels.size(0)),
                 [&](int first, int count) { return slice(pixels, 0, first, first + count); });
}

}  // namespace kinevox::ltx
