// What the encoder, the decoder and the upscaler share. Videos are [frames, height, width, channels].
#pragma once

#include <vector>

#include "models/ltx/video_vae/config.h"
#include "tensor/volume.h"

namespace kinevox::ltx {

inline constexpr float kPixelNormEps = 1e-8F;

// The autoencoder pads space with zeros, and time with copies of the outer frames, which the caller adds.
inline constexpr Sweep kPadSpace = {.padding = {0, 1, 1}};

// The 3×3×3 convolution `layer.conv`.
Filter cube_filter(const Weights& layer, int in, int out);

// x + second(silu(norm(first(silu(norm(x)))))). The encoder and the decoder pad it differently in time.
struct ResFilters {
  Filter first, second;
};

// The run of residual blocks in `block`.
std::vector<ResFilters> res_filters(const Weights& block, int width);

// Moves each box of cells into the channels and back. Channels run in the order (channel, frame, row, column).
Tensor space_to_depth(const Tensor& x, Scale scale);
Tensor depth_to_space(const Tensor& x, Scale scale);

// The same for squares of kPatch pixels, whose channels run in the order (colour, column, row).
Tensor patchify(const Tensor& pixels);
Tensor unpatchify(const Tensor& x);

}  // namespace kinevox::ltx
