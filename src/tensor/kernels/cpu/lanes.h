// How the kernels of tiles.h and short_tiles.h read and write vectors, under the rules of tiles.h.
#pragma once

#include <cstdint>

namespace kinevox::cpu {

template <class Isa>
class Lanes {
  using Floats = typename Isa::Floats;

  [[gnu::noinline]] static void store_ragged(const auto& b, std::int64_t at, int column, Floats sum) {
    for (int lane = 0; lane < b.columns - column; ++lane) {
      b.out[at + lane] = sum[lane] + (b.bias ? b.bias[column + lane] : 0) + (b.residual ? b.residual[at + lane] : 0);
    }
  }

 public:
  static constexpr int kCount = sizeof(Floats) / sizeof(float);

  template <class T>
  static T load(const void* from) {
    T value;
    __builtin_memcpy(&value, from, sizeof(T));
    return value;
  }

  // Writes a vector of a block's outputs, with their bias and residual. `b` is a copy of `block`, which the stores
  // cannot alias.
  template <class AnyBlock>
  [[gnu::always_inline]] static void store(const AnyBlock& block, const AnyBlock& b, std::int64_t at, int column,
                                           Floats sum) {
    if (column + kCount > b.columns) return store_ragged(block, at, column, sum);
    if (b.bias) sum += load<Floats>(b.bias + column);
    if (b.residual) sum += load<Floats>(b.residual + at);
    __builtin_memcpy(b.out + at, &sum, sizeof(sum));
  }
};

}  // namespace kinevox::cpu
