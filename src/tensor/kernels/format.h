// How the kernels of every device see a weight.
#pragma once

#include <cstdint>

namespace kinevox {

enum class WeightFormat { f32, bf16, q8, q4 };

using Bf16 = std::uint16_t;  // The upper half of a float32.

// In the quantised formats, this many inputs share a scale and a bias.
inline constexpr int kQuantizationGroup = 64;

}  // namespace kinevox
