// Decoding in overlapping tiles, for when even a few whole frames are too large. It costs time and changes pixels.
//
// It holds what VideoDecoder does for one tile, and the pixels of all tiles that share a stretch of time: 3 values of
// the compute type for each pixel of each tile's frames, and as many for the frames that overlap the next stretch.
// Tiles in time only bound that second part, so they are of no use without tiles in space.
#pragma once

#include "models/ltx/video_vae/decoder.h"
#include "models/ltx/video_vae/tiling.h"

namespace kinevox::ltx {

// Like VideoDecoder::decode. A frame goes to the sink once all tiles that touch it are decoded.
void decode_tiled(const VideoDecoder& decoder, const Tensor& latent, const Tiling& tiling, const FrameSink& sink,
                  const DecodeProgress& progress);

}  // namespace kinevox::ltx
