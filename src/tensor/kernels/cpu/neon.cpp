// Compiled twice: with and without the dot-product extension.
#include <arm_neon.h>

#include "tensor/kernels/cpu/tiles.h"

namespace kinevox::cpu {
namespace {

struct Neon {
  using Floats [[gnu::vector_size(16)]] = float;
  using Ints [[gnu::vector_size(16)]] = int;
  static constexpr int kAccumulators = 24;
  static constexpr int kCodeOffset = 128;

  static Floats widen(const Bf16* from) { return Floats(vshll_n_u16(vld1_u16(from), 16)); }

  static Ints dot_signed(Ints sum, int8x16_t a, int8x16_t b) {
#ifdef KINEVOX_NEON_DOT
    return Ints(vdotq_s32(int32x4_t(sum), a, b));
#else
    // Activations stop at 127, so a pair of products fits in 16 bits.
    const int16x8_t pairs = vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b));
    return Ints(vpadalq_s16(int32x4_t(sum), pairs));
#endif
  }

  static Ints dot8(Ints sum, Ints codes, Ints x) {
    return dot_signed(sum, veorq_s8(int8x16_t(codes), vdupq_n_s8(-128)), int8x16_t(x));
  }

  static Ints dot4(Ints sum, Ints even, Ints odd, Ints x, Ints y) {
    return dot_signed(dot_signed(sum, int8x16_t(even), int8x16_t(x)), int8x16_t(odd), int8x16_t(y));
  }
};

}  // namespace

#ifdef KINEVOX_NEON_DOT
constinit const Kernels kNeonDot = Tiles<Neon>::named("neon-dotprod");
#else
constinit const Kernels kNeon = Tiles<Neon>::named("neon");
#endif

}  // namespace kinevox::cpu
