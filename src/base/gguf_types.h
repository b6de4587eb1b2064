// The types of tensor that Kinevox reads from a GGUF file. A row is a run of blocks, each with its own scales.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace kinevox {

// By their numbers in a file.
enum class GgufType : std::uint8_t {
  f32 = 0,
  f16 = 1,
  q4_0 = 2,
  q4_1 = 3,
  q5_0 = 6,
  q5_1 = 7,
  q8_0 = 8,
  q2_k = 10,
  q3_k = 11,
  q4_k = 12,
  q5_k = 13,
  q6_k = 14,
  iq4_xs = 23,
  bf16 = 30
};

struct GgufLayout {
  GgufType type;
  std::string_view name;
  int values;  // In a block,
  int bytes;   // and its size, which no two quantised types share.

  constexpr bool is_quantized() const { return values > 1; }
};

inline constexpr std::array<GgufLayout, 14> kGgufLayouts = {{
    {GgufType::f32, "F32", 1, 4},
    {GgufType::f16, "F16", 1, 2},
    {GgufType::bf16, "BF16", 1, 2},
    {GgufType::q2_k, "Q2_K", 256, 84},
    {GgufType::q3_k, "Q3_K", 256, 110},
    {GgufType::iq4_xs, "IQ4_XS", 256, 136},
    {GgufType::q4_0, "Q4_0", 32, 18},
    {GgufType::q4_1, "Q4_1", 32, 20},
    {GgufType::q4_k, "Q4_K", 256, 144},
    {GgufType::q5_0, "Q5_0", 32, 22},
    {GgufType::q5_1, "Q5_1", 32, 24},
    {GgufType::q5_k, "Q5_K", 256, 176},
    {GgufType::q6_k, "Q6_K", 256, 210},
    {GgufType::q8_0, "Q8_0", 32, 34},
}};

// The quantised type whose blocks have this size, or null.
constexpr const GgufLayout* gguf_layout_of(std::int64_t block_bytes) {
  for (const GgufLayout& layout : kGgufLayouts) {
    if (layout.is_quantized() && layout.bytes == block_bytes) return &layout;
  }
  return nullptr;
}

}  // namespace kinevox
