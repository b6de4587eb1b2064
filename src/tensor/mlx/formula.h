// Arithmetic element by element, which MLX compiles into one kernel.
#pragma once

#include <mlx/compile.h>
#include <mlx/ops.h>

#include <functional>
#include <numbers>
#include <utility>
#include <vector>

#include "tensor/mlx/queue.h"

namespace kinevox {

// Applies a lambda that captures nothing. It computes in float32, and the result has the type of the first input.
template <class Formula, class... Inputs>
mx::array fuse(Formula /*formula*/, const Inputs&... inputs) {
  using Arrays = std::vector<mx::array>;
  using Function = std::function<Arrays(const Arrays&)>;
  const auto widened = [](const Arrays& given) -> Arrays {
    return [&]<std::size_t... I>(std::index_sequence<I...>)->Arrays {
      return {mx::astype(Formula()(mx::astype(given[I], mx::float32)...), given[0].dtype())};
    }
    (std::index_sequence_for<Inputs...>());
  };
  // Never destroyed, since MLX's cache of compiled functions may go first.
  static const Function& compiled = *new Function(mx::compile(Function(widened), /*shapeless=*/true));
  return compiled({mx::array(inputs)...}).front();
}

inline mx::array silu_of(const mx::array& x) { return x * mx::sigmoid(x); }

// x/2 · (1 + tanh(u)) is x · sigmoid(2u). MLX fuses no deeper than this: 11 operations, its broadcasts included.
inline mx::array gelu_tanh_of(const mx::array& x) {
  constexpr float kTwiceRootOfTwoOverPi = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  return x * mx::sigmoid(x * (kTwiceRootOfTwoOverPi + kTwiceRootOfTwoOverPi * 0.044715F * mx::square(x)));
}

}  // namespace kinevox
