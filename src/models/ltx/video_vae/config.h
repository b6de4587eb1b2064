// What the video autoencoder's file says of itself. Depths and widths follow its tensors. The order in which it halves
// space and time comes from its metadata, or is the published one when a re-save has lost that.
#pragma once

#include <vector>

#include "weights/weights.h"

namespace kinevox::ltx {

// Factors by which a layer shrinks or grows a video.
struct Scale {
  int frames = 1, height = 1, width = 1;

  int volume() const { return frames * height * width; }
  bool operator==(const Scale&) const = default;
};

// A latent cell stands for this many pixels, except that the first latent frame stands for one frame.
inline constexpr Scale kLatentScale = {8, 32, 32};
inline constexpr int kLatentChannels = 128;
inline constexpr int kPatch = 4;  // The side of the squares of pixels that the networks take as one cell.

struct VideoVaeConfig {
  Weights root;  // Above `encoder`, `decoder` and `per_channel_statistics`.

  // One for each numbered block, in the order of running. A scale of 1 marks a run of residual blocks.
  std::vector<Scale> encoder, decoder;
};

// `file` is the root of LTX-2.3's checkpoint or of LTX-2.5's convolutional VAE. LTX-2.0's autoencoder and the diffusion
// decoder are refused by name.
VideoVaeConfig read_video_vae_config(const Weights& file);

}  // namespace kinevox::ltx
