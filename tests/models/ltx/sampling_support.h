// What the tests of the transformer and of whole clips share with tests/reference/ltx_sampling_common.py.
#pragma once

#include <functional>
#include <numeric>
#include <string>

#include "models/ltx/transformer/sampler.h"
#include "support/parity.h"
#include "tensor/ops.h"
#include "weights/safetensors.h"

namespace kinevox::ltx {

inline constexpr double kFps = 30000.0 / 1001;

// In the folder of a generated model, whose name ends with its version.
inline std::filesystem::path transformer_file(const std::string& model) {
  return test_model(model) / (model.ends_with("2.3")
                                  ? "ltx-2.3-22b-distilled-1.1.safetensors"
                                  : "diffusion_models/ltx-2.5-22b-distilled-transformer-bf16.safetensors");
}

// Each draw is a run of `pool` that starts a little after the last one's start.
inline NoiseSource pooled_noise(const Tensor& pool) {
  return [pool, start = std::int64_t{0}](const Shape& shape) mutable {
    const std::int64_t count = std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
    const Tensor run = slice(pool, 0, start, start + count);
    start += 131;
    return reshape(cast(run, DType::f32), shape);
  };
}

}  // namespace kinevox::ltx
