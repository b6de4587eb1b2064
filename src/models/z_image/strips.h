// The autoencoder's layers, over a picture that is held as strips of rows. A convolution reads one row of each
// neighbour, and a norm takes its statistics from all. So the result is that of the whole picture, with no seams, and
// only one strip at a time has working copies.
#pragma once

#include <functional>
#include <vector>

#include "tensor/volume.h"
#include "weights/weights.h"

namespace kinevox::z_image {

// From the top down, each [1, rows, width, channels].
using Strips = std::vector<Tensor>;

// What is done to each strip alone.
using StripMap = std::function<Tensor(const Tensor& strip)>;

// Between [height, width, channels] and strips of `rows`, the last of which may have fewer.
Strips to_strips(const Tensor& picture, std::int64_t rows);
Tensor join(const Strips& strips);

class GroupNorm {
 public:
  GroupNorm(const Weights& w, int channels, int groups);

  // The norm by the statistics of `x`, for any part of it.
  StripMap over(const Strips& x) const;

 private:
  Tensor weight_, bias_;
  int groups_;
};

class Conv2d {
 public:
  struct Spec {
    int in;
    int out;
    int side = 3;         // Or 1.
    bool halves = false;  // It has a stride of 2, and zeros only to the right and below.
  };

  Conv2d(const Weights& w, const Spec& spec);

  // conv(before(x)) + residual. Strips are let go as they are used, so a caller that moves them in saves their memory.
  Strips operator()(Strips x, const StripMap& before = {}, Strips residual = {}) const;

 private:
  Spec spec_;
  Filter filter_;
};

}  // namespace kinevox::z_image
