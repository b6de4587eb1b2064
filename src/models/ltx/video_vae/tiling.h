// How a latent is cut into overlapping tiles, and how their pixels are faded into one another. Along each axis the
// weights are linear ramps that sum to 1, and a pixel's weight is the product of its three.
#pragma once

#include <vector>

namespace kinevox::ltx {

// In frames or pixels: multiples of 8 in time and of 32 in space. A size of 0 leaves the axis whole.
struct TileSize {
  int size = 0;
  int overlap = 0;
};

// Lightricks' pipelines use 80 and 24 in time, 768 and 64 on the long side, and that size in proportion on the other.
struct Tiling {
  TileSize frames, height, width;
};

// One tile's extent along one axis.
struct Span {
  int latent_begin, latent_end;
  int begin;                   // The first frame or pixel that it decodes to.
  std::vector<float> weights;  // One for each of them.

  int end() const { return begin + static_cast<int>(weights.size()); }
};

// `length` is the latent's. The last span may be shorter than the others.
std::vector<Span> spans_in_space(int length, TileSize tile);

// A tile's first latent frame decodes to one frame and not eight, so each tile but the first begins one earlier.
std::vector<Span> spans_in_time(int length, TileSize tile);

}  // namespace kinevox::ltx
