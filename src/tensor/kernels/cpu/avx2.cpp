#include <immintrin.h>

#include "tensor/kernels/cpu/tiles.h"

namespace kinevox::cpu {
namespace {

struct Avx2 {
  using Floats [[gnu::vector_size(32)]] = float;
  using Ints [[gnu::vector_size(32)]] = int;
  static constexpr int kAccumulators = 12;
  static constexpr int kCodeOffset = 128;

  static Floats widen(const Bf16* from) {
    return Floats(Ints(_mm256_cvtepu16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)))) << 16);
  }

  static Ints add_pairs(Ints sum, __m256i pairs) { return sum + Ints(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1))); }

  // maddubs saturates at 16 bits, which two products of 255 and 127 would pass. Centred codes stay under it, with their
  // sign moved to the activation.
  static Ints dot8(Ints sum, Ints codes, Ints x) {
    const __m256i centred = _mm256_xor_si256(__m256i(codes), _mm256_set1_epi8(-128));
    return add_pairs(sum, _mm256_maddubs_epi16(_mm256_abs_epi8(centred), _mm256_sign_epi8(__m256i(x), centred)));
  }

  static Ints dot4(Ints sum, Ints even, Ints odd, Ints x, Ints y) {
    return add_pairs(sum, _mm256_add_epi16(_mm256_maddubs_epi16(__m256i(even), __m256i(x)),
                                           _mm256_maddubs_epi16(__m256i(odd), __m256i(y))));
  }
};

}  // namespace

constinit const Kernels kAvx2 = Tiles<Avx2>::named("avx2");

}  // namespace kinevox::cpu
