#include <immintrin.h>

#include "tensor/kernels/cpu/tiles.h"

namespace kinevox::cpu {
namespace {

struct Avx512 {
  using Floats [[gnu::vector_size(64)]] = float;
  using Ints [[gnu::vector_size(64)]] = int;
  static constexpr int kAccumulators = 24;
  static constexpr int kCodeOffset = 0;

  static Floats widen(const Bf16* from) {
    const __m256i halves = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
    return Floats(Ints(_mm512_maskz_cvtepu16_epi32(0xFFFF, halves)) << 16);
  }

  static Ints dot8(Ints sum, Ints codes, Ints x) {
    return Ints(_mm512_dpbusd_epi32(__m512i(sum), __m512i(codes), __m512i(x)));
  }

  static Ints dot4(Ints sum, Ints even, Ints odd, Ints x, Ints y) { return dot8(dot8(sum, even, x), odd, y); }
};

}  // namespace

constinit const Kernels kAvx512 = Tiles<Avx512>::named("avx512-vnni");

}  // namespace kinevox::cpu
