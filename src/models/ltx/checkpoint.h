// Reading a network's form from an LTX file, whose metadata a re-save may have lost or garbled.
#pragma once

#include <string_view>

#include "base/config.h"
#include "tensor/volume.h"
#include "weights/weights.h"

namespace kinevox::ltx {

// The metadata's `config`, or an empty object if there is no readable one.
Config stored_config(const Weights& file);

// How many numbered layers belong under `w`. It counts one that is missing, from an empty list or in a gap, so that
// loading reports that one's tensor.
int count_of(const Weights& w);

// One axis of a tensor.
int extent_of(const Weights& w, std::string_view name, int axis);

inline int outputs_of(const Weights& layer) { return extent_of(layer, "weight", 0); }

// The convolution here, whose weight has `shape`, with its bias.
Filter filter_of(const Weights& layer, const Shape& shape);

}  // namespace kinevox::ltx
