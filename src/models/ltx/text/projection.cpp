#include "models/ltx/text/projection.h"

#include <algorithm>
#include <cmath>

#include "tensor/ops.h"

namespace kinevox::ltx {
namespace {

constexpr float kStateEps = 1e-6F;
constexpr int kParts = 4;  // At full size, a quarter is smaller than one of Gemma's layers.

Tensor stored_matrix(const Weights& w, const Projection::Spec& spec) {
  return w.stored("weight", {spec.out, std::int64_t{spec.state_width} * spec.states});
}

}  // namespace

Tensor stack_states(std::vector<Tensor> states) {
  const auto tokens = states.front().size(0);
  for (Tensor& state : states) state = reshape(rms_norm(state, {}, kStateEps), {tokens, -1, 1});
  return reshape(concat(states, 2), {tokens, -1});
}

Projection::Projection(const Weights& w, const Spec& spec)
    : weights_(w), spec_(spec), bias_(w.tensor("bias", {spec.out})) {
  stored_matrix(w, spec);  // So that a misfit is found before Gemma runs.
}

Tensor Projection::operator()(const Tensor& features) const {
  const Tensor scaled = features * std::sqrt(static_cast<float>(spec_.out) / spec_.state_width);
  const int step = (spec_.out + kParts - 1) / kParts;
  std::vector<Tensor> parts;
  for (int begin = 0; begin < spec_.out; begin += step) {
    const int end = std::min(begin + step, spec_.out);
    const Matrix rows(slice(stored_matrix(weights_, spec_), 0, begin, end), weights_.device());
    parts.push_back(linear(scaled, rows, {.bias = slice(bias_, 0, begin, end)}));
  }
  return concat(parts, 1);
}

}  // namespace kinevox::ltx
