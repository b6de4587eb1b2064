#pragma once

#include <span>

#include "media/picture.h"

namespace kinevox {

// Finite values [height, width] in the Inferno colour map, from black for the least to pale yellow for the greatest.
// If they are all alike, it is black.
Picture inferno(std::span<const float> values, Size size);

}  // namespace kinevox
