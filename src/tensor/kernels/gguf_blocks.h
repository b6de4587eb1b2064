// The values in a block of each of GGUF's quantised types, for the CPU and for CUDA. In all of them, a run of eight
// values shares its scales and has its codes in eight neighbouring bytes. A value is rounded at most once, so it is the
// same whether or not the compiler fuses the arithmetic.
#pragma once

#include <cstdint>
#include <cstring>

#include "base/gguf_types.h"

#ifdef __CUDACC__
#define KINEVOX_ON_ANY_DEVICE __host__ __device__
#else
#define KINEVOX_ON_ANY_DEVICE
#endif

namespace kinevox::gguf {

inline constexpr int kRun = 8;

using Bytes = const std::uint8_t*;

KINEVOX_ON_ANY_DEVICE inline float half_at(Bytes at) {
  const std::uint32_t magnitude = at[0] | (at[1] & 0x7FU) << 8;
  const std::uint32_t bits = (magnitude << 13) + (magnitude >= 0x7C00 ? 0x70000000U : 0x38000000U);
  float value = 0;
  std::memcpy(&value, &bits, sizeof(value));
  if (magnitude < 0x400) value = static_cast<float>(magnitude) * 0x1p-24F;
  return at[1] >= 0x80 ? -value : value;
}

// IQ4_XS's sixteen levels, which are closer together near zero, as signed bytes.
KINEVOX_ON_ANY_DEVICE inline int uneven_level(int code) {
  const std::uint64_t levels = code < 8 ? 0xF6EADDCFBFAD9881 : 0x7159453526190D01;
  return static_cast<int>((levels >> 8 * (code % 8) & 0xFF) ^ 0x80) - 0x80;
}

// Writes the run that starts at value `at` of the block `b`.
template <GgufType Type>
KINEVOX_ON_ANY_DEVICE void read_run(Bytes b, int at, float* out) {
  using enum GgufType;
  const auto fill = [&](float scale, float offset, auto code) {
    for (int i = 0; i < kRun; ++i) out[i] = scale * static_cast<float>(code(i)) + offset;
  };
  // A field of `bits` for each value. The first `span` values have the lowest of `span` bytes, the next the one above,
  // and so on into the next `span` bytes.
  const auto fields = [&](int start, int bits, int span) {
    const int group = at / span, per_byte = 8 / bits;
    const Bytes bytes = b + start + group / per_byte * span + at % span;
    return [=](int i) { return bytes[i] >> group % per_byte * bits & ((1 << bits) - 1); };
  };

  if constexpr (Type == q8_0) {
    fill(half_at(b), 0, [&](int i) { return (b[2 + at + i] ^ 0x80) - 0x80; });
  } else if constexpr (Type == q4_0) {
    const auto low = fields(2, 4, 16);
    fill(half_at(b), 0, [&](int i) { return low(i) - 8; });
  } else if constexpr (Type == q4_1) {
    fill(half_at(b), half_at(b + 2), fields(4, 4, 16));
  } else if constexpr (Type == q5_0) {
    const auto low = fields(6, 4, 16);
    fill(half_at(b), 0, [&](int i) { return (low(i) | (b[2 + at / 8] >> i & 1) << 4) - 16; });
  } else if constexpr (Type == q5_1) {
    const auto low = fields(8, 4, 16);
    fill(half_at(b), half_at(b + 2), [&](int i) { return low(i) | (b[4 + at / 8] >> i & 1) << 4; });
  } else if constexpr (Type == q2_k) {
    const int both = b[at / 16];
    fill(half_at(b + 80) * (both & 15), -half_at(b + 82) * (both >> 4), fields(16, 2, 32));
  } else if constexpr (Type == q3_k) {
    const int j = at / 16;
    const int scale = (b[96 + j % 8] >> j / 8 * 4 & 15) | (b[104 + j % 4] >> j / 4 * 2 & 3) << 4;
    const auto low = fields(32, 2, 32), high = fields(0, 1, 32);
    fill(half_at(b + 108) * (scale - 32), 0, [&](int i) { return (low(i) | high(i) << 2) - 4; });
  } else if constexpr (Type == q4_k || Type == q5_k) {
    // Eight scales and eight minima of six bits. The last four of each borrow the top bits of the first four's bytes.
    const int j = at / 32;
    const Bytes six = b + 4;
    const int scale = j < 4 ? six[j] & 63 : (six[j + 4] & 15) | six[j - 4] >> 6 << 4;
    const int minimum = j < 4 ? six[j + 4] & 63 : six[j + 4] >> 4 | six[j] >> 6 << 4;
    const auto low = fields(Type == q4_k ? 16 : 48, 4, 32), high = fields(16, 1, 32);
    fill(half_at(b) * scale, -half_at(b + 2) * minimum,
         [&](int i) { return Type == q4_k ? low(i) : low(i) | high(i) << 4; });
  } else if constexpr (Type == q6_k) {
    const auto low = fields(0, 4, 64), high = fields(128, 2, 32);
    fill(half_at(b + 208) * ((b[192 + at / 16] ^ 0x80) - 0x80), 0, [&](int i) { return (low(i) | high(i) << 4) - 32; });
  } else {
    static_assert(Type == iq4_xs);
    const int j = at / 32;
    const int scale = (b[4 + j / 2] >> j % 2 * 4 & 15) | (b[2 + j / 4] >> j % 4 * 2 & 3) << 4;
    const auto code = fields(8, 4, 16);
    fill(half_at(b) * (scale - 32), 0, [&](int i) { return uneven_level(code(i)); });
  }
}

// A layout that is known when compiling.
template <std::size_t Index>
struct Layout {
  static constexpr GgufType kType = kGgufLayouts[Index].type;
  static constexpr int kValues = kGgufLayouts[Index].values, kBytes = kGgufLayouts[Index].bytes;
};

// Calls `visit` with the Layout of a quantised type.
template <std::size_t Index = 0, class Visit>
void with_layout(GgufType type, const Visit& visit) {
  if constexpr (Index < kGgufLayouts.size()) {
    if constexpr (kGgufLayouts[Index].is_quantized()) {
      if (type == Layout<Index>::kType) return visit(Layout<Index>());
    }
    with_layout<Index + 1>(type, visit);
  }
}

}  // namespace kinevox::gguf
