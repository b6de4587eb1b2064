#include "models/whisper/layers.h"

#include <vector>

namespace kinevox::whisper {
namespace {

Tensor weights_of(const Weights& w, std::initializer_list<std::string_view> layers, int in, int out) {
  std::vector<Tensor> parts;
  for (const std::string_view layer : layers) parts.push_back((w / layer).stored("weight", {out, in}));
  return parts.size() == 1 ? parts.front() : concat(parts, 0);
}

Tensor biases_of(const Weights& w, std::initializer_list<std::string_view> layers, int out) {
  std::vector<Tensor> parts;
  for (const std::string_view layer : layers) {
    parts.push_back(layer == "k_proj" ? zeros({out}, w.device()) : (w / layer).tensor("bias", {out}));
  }
  return concat(parts, 0);
}

}  // namespace

Projection::Projection(const Weights& w, std::initializer_list<std::string_view> layers, int in, int out)
    : weight_(weights_of(w, layers, in, out), w.device()), bias_(biases_of(w, layers, out)) {}

Tensor Projection::operator()(const Tensor& x, HalfFusion fusion) const {
  fusion.bias = bias_;
  return weight_(x, fusion);
}

Mlp::Mlp(const Weights& layer, const StackConfig& c)
    : norm_(layer / "final_layer_norm", c.width, kEps),
      up_(layer, {"fc1"}, c.width, c.mlp_width),
      down_(layer, {"fc2"}, c.mlp_width, c.width) {}

}  // namespace kinevox::whisper
