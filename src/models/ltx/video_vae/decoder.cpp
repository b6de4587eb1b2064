#include "models/ltx/video_vae/decoder.h"

#include <utility>

#include "models/ltx/checkpoint.h"
#include "models/ltx/video_vae/layers.h"

namespace kinevox::ltx {
namespace {

// The most frames that a layer takes at once. Fewer would save little memory, and leave a large GPU partly idle.
constexpr std::int64_t kPiece = 8;

// What a convolution three frames long needs of a stream.
class FrameWindow {
 public:
  // `x` after the two frames before it; the clip's outer frames are repeated once. Absent if that is under three
  // frames.
  Tensor extend(Tensor x, bool last) {
    std::vector<Tensor> parts = {tail_ ? std::move(tail_) : slice(x, 0, 0, 1), x};
    if (last) parts.push_back(slice(x, 0, x.size(0) - 1, x.size(0)));
    x = concat(std::exchange(parts, {}), 0);
    tail_ = last ? Tensor() : compact(slice(x, 0, x.size(0) - 2, x.size(0)));
    return x.size(0) < 3 ? Tensor() : x;
  }

 private:
  Tensor tail_;
};

// Also serves as the first convolution, with a scale of 1.
struct Upsample {
  Filter filter;
  Scale scale;
  FrameWindow window;
  bool begun = false;

  Tensor operator()(Tensor x, bool last) {
    x = window.extend(std::move(x), last);
    if (!x) return x;
    x = conv3d(x, filter, kPadSpace);
    x = depth_to_space(x, scale);
    // The clip's first frame stands for one frame and not two.
    return std::exchange(begun, true) ? x : slice(x, 0, scale.frames - 1, x.size(0));
  }
};

struct DecoderResidual {
  ResFilters filters;
  FrameWindow first_window, second_window;

  Tensor operator()(Tensor x, bool last) {
    x = first_window.extend(std::move(x), last);
    if (!x) return x;
    Tensor h = conv3d(pixel_norm_silu(x, kPixelNormEps), filters.first, kPadSpace);
    h = second_window.extend(std::move(h), last);
    if (!h) return h;
    h = pixel_norm_silu(h, kPixelNormEps);
    // Until the clip ends, the output is two frames behind the input.
    const std::int64_t end = x.size(0) - (last ? 1 : 2);
    return conv3d(h, filters.second, kPadSpace, slice(x, 0, end - (h.size(0) - 2), end));
  }
};

struct DecoderExit {
  Filter filter;
  FrameWindow window;

  Tensor operator()(Tensor x, bool last) {
    x = window.extend(std::move(x), last);
    return x ? unpatchify(conv3d(pixel_norm_silu(x, kPixelNormEps), filter, kPadSpace)) : x;
  }
};

}  // namespace

// One clip's way through the layers.
class VideoDecoder::Run {
 public:
  Run(std::vector<Layer> layers, const Shape& latent, const FrameSink& sink, const DecodeProgress& progress)
      : layers_(std::move(layers)), sink_(sink), progress_(progress) {
    std::int64_t frames = latent[0];
    std::int64_t area = latent[1] * latent[2];
    for (const Layer& layer : layers_) {
      total_ += layer.work * frames * area;
      frames = (frames - 1) * layer.scale.frames + 1;
      area *= layer.scale.height * layer.scale.width;
    }
  }

  // Sends `x` from layer `index` on, each piece as far as it will go before the next.
  void feed(std::size_t index, Tensor x, bool last) {
    if (index == layers_.size()) return sink_(x);
    const std::int64_t frames = x.size(0);
    const std::int64_t area = x.size(1) * x.size(2);
    const std::int64_t pieces = (frames + kPiece - 1) / kPiece;
    for (std::int64_t i = 1; i <= pieces; ++i) {
      Tensor piece = slice(x, 0, frames * (i - 1) / pieces, frames * i / pieces);
      if (i == pieces) x = {};
      done_ += layers_[index].work * piece.size(0) * area;
      piece = layers_[index].step(std::move(piece), last && i == pieces);
      progress_(static_cast<double>(done_) / static_cast<double>(total_));
      if (piece) feed(index + 1, std::move(piece), last && i == pieces);
    }
  }

 private:
  std::vector<Layer> layers_;
  const FrameSink& sink_;
  const DecodeProgress& progress_;
  std::int64_t done_ = 0, total_ = 0;
};

VideoDecoder::VideoDecoder(const VideoVaeConfig& config) : statistics_(config) {
  const Weights w = config.root / "decoder";
  int width = kLatentChannels;
  const auto add_upsample = [&](const Weights& layer, Scale scale) {
    const int out = outputs_of(layer / "conv") / scale.volume() * scale.volume();
    layers_.push_back({Upsample{cube_filter(layer, width, out), scale}, scale, std::int64_t{width} * out});
    width = out / scale.volume();
  };
  add_upsample(w / "conv_in", {});
  for (int i = 0; const Scale scale : config.decoder) {
    const Weights block = w / "up_blocks" / i++;
    if (scale.volume() > 1) {
      add_upsample(block / "conv", scale);
      continue;
    }
    for (const ResFilters& filters : res_filters(block, width)) {
      layers_.push_back({DecoderResidual{filters}, {}, std::int64_t{2} * width * width});
    }
  }
  constexpr int kColours = 3 * kPatch * kPatch;
  layers_.push_back({DecoderExit{cube_filter(w / "conv_out", width, kColours)}, {}, std::int64_t{width} * kColours});
}

void VideoDecoder::decode(const Tensor& latent, const FrameSink& sink, const DecodeProgress& progress) const {
  Run(layers_, latent.shape(), sink, progress).feed(0, statistics_.denormalize(latent), /*last=*/true);
}

}  // namespace kinevox::ltx
