// For any other processor.
#include "tensor/kernels/cpu/tiles.h"

namespace kinevox::cpu {
namespace {

struct Portable {
  using Floats [[gnu::vector_size(16)]] = float;
  using Ints [[gnu::vector_size(16)]] = int;
  static constexpr int kAccumulators = 12;
  static constexpr int kCodeOffset = 0;

  static Floats widen(const Bf16* from) { return Floats(Ints{from[0], from[1], from[2], from[3]} << 16); }

  static Ints dot8(Ints sum, Ints codes, Ints x) {
    for (int shift = 0; shift < 32; shift += 8) sum += ((codes >> shift) & 0xFF) * ((x << (24 - shift)) >> 24);
    return sum;
  }

  static Ints dot4(Ints sum, Ints even, Ints odd, Ints x, Ints y) { return dot8(dot8(sum, even, x), odd, y); }
};

}  // namespace

constinit const Kernels kPortable = Tiles<Portable>::named("portable");

}  // namespace kinevox::cpu
