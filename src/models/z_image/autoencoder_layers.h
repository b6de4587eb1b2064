// The blocks that the encoder and the decoder of FLUX.1's autoencoder share.
#pragma once

#include <optional>
#include <vector>

#include "models/z_image/strips.h"
#include "models/z_image/tick.h"
#include "nn/linear.h"

namespace kinevox::z_image {

// A norm, a SiLU and a convolution.
class NormedConv {
 public:
  NormedConv(const Weights& norm, const Weights& conv, int in, int out, int groups)
      : norm_(norm, in, groups), conv_(conv, {.in = in, .out = out}) {}

  Strips operator()(Strips x, Strips residual = {}) const;

 private:
  GroupNorm norm_;
  Conv2d conv_;
};

class ResnetBlock {
 public:
  ResnetBlock(const Weights& w, int in, int out, int groups);

  Strips operator()(Strips x) const;

 private:
  NormedConv first_, second_;
  std::optional<Conv2d> shortcut_;
};

// The blocks at one size. It ticks after each.
class Level {
 public:
  Level(const Weights& w, int in, int out, int depth, int groups);

  Strips operator()(Strips x, const Tick& tick) const;

 private:
  std::vector<ResnetBlock> blocks_;
};

// At the latent's size: one head of attention over all cells, between two blocks.
class Middle {
 public:
  Middle(const Weights& w, int width, int groups);

  Strips operator()(Strips x) const;

 private:
  ResnetBlock first_, second_;
  GroupNorm norm_;
  Linear q_, k_, v_, out_;
};

}  // namespace kinevox::z_image
