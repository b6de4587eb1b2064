#include "weights/fp8_matrix.h"

#include <fmt/core.h>

#include "tensor/ops.h"

namespace kinevox {

Fp8 fp8_matrix(const Weights& layer, std::int64_t out, std::int64_t in) {
  const bool fits = layer.shape("weight") == Shape{out, in};
  const Tensor codes = fits ? layer.source().read((layer / "weight").name()) : Tensor();
  if (!fits || codes.dtype() != DType::u8) {
    throw layer.unfit("weight", fmt::format("with a scale, but not as F8_E4M3 of shape [{}, {}]", out, in));
  }
  const Shape stored = layer.shape("weight_scale");
  const bool shared = stored.empty() || stored == Shape{1};
  const Tensor scales = layer.with(DType::f32).tensor("weight_scale", shared ? stored : Shape{out});
  return {to_device(codes, layer.device()), shared ? compact(broadcast(reshape(scales, {1}), {out})) : scales};
}

}  // namespace kinevox
