// Compiled twice: for AVX2, and for AVX-512 with VNNI.
#include <immintrin.h>

#include "tensor/kernels/cpu/short_tiles.h"

namespace kinevox::cpu {
namespace {

#ifdef __AVX512VNNI__
struct Isa {
  using Floats [[gnu::vector_size(64)]] = float;
  using Ints [[gnu::vector_size(64)]] = int;
  static constexpr int kAccumulators = 24;

  static Ints dot16(Ints sum, Ints a, Ints b) {
    return Ints(_mm512_dpwssd_epi32(__m512i(sum), __m512i(a), __m512i(b)));
  }
};
#else
struct Isa {
  using Floats [[gnu::vector_size(32)]] = float;
  using Ints [[gnu::vector_size(32)]] = int;
  static constexpr int kAccumulators = 12;

  // A tile leaves one register free, so each product is added before the next is made.
  static Ints dot16(Ints sum, Ints a, Ints b) {
    Ints products;
    asm("vpmaddwd %2, %3, %1\n\tvpaddd %1, %0, %0" : "+x"(sum), "=&x"(products) : "x"(a), "x"(b));
    return sum;
  }
};
#endif

}  // namespace

#ifdef __AVX512VNNI__
constinit const ShortKernels kShortAvx512 = ShortTiles<Isa>::kKernels;
#else
constinit const ShortKernels kShortAvx2 = ShortTiles<Isa>::kKernels;
#endif

}  // namespace kinevox::cpu
