#pragma once

#include <string_view>

#include "tensor/ops.h"
#include "weights/weights.h"

namespace kinevox::qwen3_tts {

// [size, width]. A checkpoint keeps each entry as training left it: the sum of a cluster, named `sums`, and its count.
inline Tensor load_codebook(const Weights& w, std::string_view sums, int size, int width) {
  const Tensor counts = reshape(w.tensor("cluster_usage", {size}), {size, 1});
  return w.tensor(sums, {size, width}) / maximum(counts, 1e-5F);
}

}  // namespace kinevox::qwen3_tts
