#pragma once

#include <vector>

#include "models/ltx/transformer/positions.h"
#include "tensor/transformer.h"

namespace kinevox::ltx {

struct RopeSpec {
  std::vector<int>
      extents;  // Of the first axes of the positions, which are scaled by them to [-1, 1]. Others are unused.
  double theta = 0;
  int width = 0;
  int heads = 0;
};

// LTX's RoPE. Frequencies rise from π/2 to theta · π/2 across the whole width, so each head has different ones.
Rotation make_rotation(const Positions& positions, const RopeSpec& spec, DType dtype, Device device);

}  // namespace kinevox::ltx
