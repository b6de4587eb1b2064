#include "models/z_image/autoencoder.h"

#include <algorithm>
#include <utility>

#include "tensor/ops.h"

namespace kinevox::z_image {
namespace {

// Of a latent that has `columns`.
std::int64_t rows_in_strip(std::int64_t columns, int strip_pixels) {
  return std::max<std::int64_t>(1, strip_pixels / (columns * kCellPixels * kCellPixels));
}

Tensor placed_for(const Weights& w, const Tensor& x) { return cast(to_device(x, w.device()), w.dtype()); }

Tensor doubled(const Tensor& strip) { return repeat(repeat(strip, 2, 2), 1, 2); }

}  // namespace

ImageEncoder::ImageEncoder(const Part<AutoencoderConfig>& part)
    : config_(part.config),
      weights_(part.weights / "encoder"),
      first_(weights_ / "conv_in", {.in = 3, .out = config_.widths.front()}),
      middle_(weights_ / "mid_block", config_.widths.back(), config_.groups),
      last_(weights_ / "conv_norm_out", weights_ / "conv_out", config_.widths.back(), 2 * config_.channels,
            config_.groups) {
  const std::vector<int>& widths = config_.widths;
  for (int i = 0; i < std::ssize(widths); ++i) {
    const Weights w = weights_ / "down_blocks" / i;
    levels_.emplace_back(w, widths[std::max(i - 1, 0)], widths[i], config_.depth, config_.groups);
    if (i + 1 == std::ssize(widths)) break;
    halvers_.emplace_back(w / "downsamplers.0.conv", Conv2d::Spec{.in = widths[i], .out = widths[i], .halves = true});
  }
}

Tensor ImageEncoder::operator()(const Tensor& picture, const Tensor& noise, const Tick& tick, int strip_pixels) const {
  Strips x = first_(to_strips(placed_for(weights_, picture), kCellPixels * rows_in_strip(noise.size(1), strip_pixels)));
  for (std::size_t i = 0; i < levels_.size(); ++i) {
    x = levels_[i](std::move(x), tick);
    if (i < halvers_.size()) x = halvers_[i](std::move(x));
  }
  const Tensor moments = cast(join(last_(middle_(std::move(x)))), DType::f32);
  const Tensor log_variance = minimum(maximum(slice(moments, 2, config_.channels, 2 * config_.channels), -30), 20);
  const Tensor drawn =
      slice(moments, 2, 0, config_.channels) + exp(log_variance * 0.5F) * to_device(noise, weights_.device());
  return (drawn + -config_.shift) * config_.scale;
}

ImageDecoder::ImageDecoder(const Part<AutoencoderConfig>& part)
    : config_(part.config),
      weights_(part.weights / "decoder"),
      first_(weights_ / "conv_in", {.in = config_.channels, .out = config_.widths.back()}),
      middle_(weights_ / "mid_block", config_.widths.back(), config_.groups),
      last_(weights_ / "conv_norm_out", weights_ / "conv_out", config_.widths.front(), 3, config_.groups) {
  const std::vector<int> widths(config_.widths.rbegin(), config_.widths.rend());
  for (int i = 0; i < std::ssize(widths); ++i) {
    const Weights w = weights_ / "up_blocks" / i;
    levels_.emplace_back(w, widths[std::max(i - 1, 0)], widths[i], config_.depth + 1, config_.groups);
    if (i + 1 == std::ssize(widths)) break;
    doublers_.emplace_back(w / "upsamplers.0.conv", Conv2d::Spec{.in = widths[i], .out = widths[i]});
  }
}

Tensor ImageDecoder::operator()(const Tensor& latent, const Tick& tick, int strip_pixels) const {
  const Tensor unscaled = placed_for(weights_, latent * (1 / config_.scale) + config_.shift);
  Strips x = middle_(first_(to_strips(unscaled, rows_in_strip(latent.size(1), strip_pixels))));
  for (std::size_t i = 0; i < levels_.size(); ++i) {
    x = levels_[i](std::move(x), tick);
    if (i < doublers_.size()) x = doublers_[i](std::move(x), doubled);
  }
  return join(last_(std::move(x)));
}

}  // namespace kinevox::z_image
