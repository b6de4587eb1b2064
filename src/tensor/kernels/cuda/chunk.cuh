// Neighbouring weights of one row, in registers as they are stored.
#pragma once

#include <type_traits>

#include "tensor/kernels/cuda/common.cuh"

namespace kinevox::cuda {

constexpr __host__ __device__ int bits_of(WeightFormat format) {
  return format == WeightFormat::f32 ? 32 : format == WeightFormat::bf16 ? 16 : format == WeightFormat::q8 ? 8 : 4;
}

constexpr __host__ __device__ bool is_packed(WeightFormat format) { return bits_of(format) <= 8; }

// Calls `use` with the format as a constant.
template <class Use>
void with_format(WeightFormat format, Use use) {
  using enum WeightFormat;
  switch (format) {
    case f32:
      return use(std::integral_constant<WeightFormat, f32>());
    case bf16:
      return use(std::integral_constant<WeightFormat, bf16>());
    case q8:
      return use(std::integral_constant<WeightFormat, q8>());
    case q4:
      return use(std::integral_constant<WeightFormat, q4>());
  }
}

// Weights in global or in shared memory. Only the packed formats have the last two.
struct StoredWeights {
  const void* values;
  const Bf16* scales;
  const Bf16* biases;
};

template <WeightFormat Format, int Count>
struct Chunk {
  static constexpr int kWords = Count * bits_of(Format) / 32;

  struct alignas(kWords < 4 ? 4 * kWords : 16) Words {
    unsigned at[kWords];
  };

  Words words;
  Bf16 scale, bias;

  // `index` counts chunks.
  template <class Index>
  __device__ void load(const StoredWeights& from, Index index) {
    words = static_cast<const Words*>(from.values)[index];
    if constexpr (is_packed(Format)) {
      scale = from.scales[index / (kQuantizationGroup / Count)];
      bias = from.biases[index / (kQuantizationGroup / Count)];
    }
  }

  // A weight, or its code times 2^−133. That is what a code means as the third byte of a float32, and moving a byte is
  // several times as fast as converting it.
  __device__ float raw(int i) const {
    if constexpr (Format == WeightFormat::f32) {
      return __uint_as_float(words.at[i]);
    } else if constexpr (Format == WeightFormat::bf16) {
      return __uint_as_float(i % 2 == 0 ? words.at[i / 2] << 16 : words.at[i / 2] & 0xFFFF0000);
    } else if constexpr (Format == WeightFormat::q8) {
      return third_byte(words.at[i / 4], i % 4);
    } else {
      return third_byte(words.at[i / 8] >> i % 2 * 4 & 0x0F0F0F0F, i % 8 / 2);
    }
  }

  __device__ float weight(int i) const {
    return is_packed(Format) ? fmaf(__fmul_rn(raw(i), 0x1p127F), widen(scale) * 0x1p6F, widen(bias)) : raw(i);
  }

 private:
  __device__ static float third_byte(unsigned word, int byte) {
    return __uint_as_float(__byte_perm(word, 0, 0x4044 | byte << 8));
  }
};

// Both products take the weights' rows in pairs, half of the matrix apart, as a gate's and its partner's are.
constexpr __host__ __device__ int pairs_of(const LinearArgs& a) { return divide_up(a.out, 2); }

__device__ inline float swiglu(float gate, float partner) { return __fdividef(gate, 1 + __expf(-gate)) * partner; }

}  // namespace kinevox::cuda
