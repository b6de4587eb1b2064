// A matrix times one or two vectors, with the norm before it and the bias, gate and residual after it.
//
// A warp takes a pair of weight rows (a gate's and its partner's, or two neighbours) over a span of 1024 inputs, which
// it holds in registers before its input exists. Several warps share a longer pair.
#include <algorithm>

#include "tensor/kernels/cuda/common.cuh"

namespace kinevox::cuda {
namespace {

constexpr int kChunk = 8;          // Weights that a lane loads at once.
constexpr int kChunksPerLane = 4;  // Of one row, in a span.
constexpr int kSpan = kWarp * kChunksPerLane;
constexpr int kMostWarps = 12;

// Weights are read once, so they need no place in the L1 cache. Volatile keeps the load ahead of the wait.
__device__ uint4 stream16(const void* base, size_t index) {
  uint4 v;
  asm volatile("ld.global.nc.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
               : "l"(static_cast<const uint4*>(base) + index));
  return v;
}

// A chunk as it is stored. All zeros is a chunk of zeros.
template <WeightFormat Format>
struct Chunk;

template <>
struct Chunk<WeightFormat::f32> {
  uint4 halves[2];
  __device__ void load(const LinearArgs& a, size_t index) {
    halves[0] = stream16(a.weights, 2 * index);
    halves[1] = stream16(a.weights, 2 * index + 1);
  }
  __device__ float4 half(int i) const {
    return {__uint_as_float(halves[i].x), __uint_as_float(halves[i].y), __uint_as_float(halves[i].z),
            __uint_as_float(halves[i].w)};
  }
};

template <>
struct Chunk<WeightFormat::bf16> {
  uint4 pairs;
  __device__ void load(const LinearArgs& a, size_t index) { pairs = stream16(a.weights, index); }
  __device__ float4 half(int i) const {
    const unsigned first = i == 0 ? pairs.x : pairs.z;
    const unsigned second = i == 0 ? pairs.y : pairs.w;
    return {__uint_as_float(first << 16), __uint_as_float(first & 0xFFFF0000), __uint_as_float(second << 16),
            __uint_as_float(second & 0xFFFF0000)};
  }
};

template <int Bits, class Codes>
struct PackedChunk {
  Codes codes;
  Bf16 scale, bias;
  __device__ void load(const LinearArgs& a, size_t index) {
    codes = __ldg(static_cast<const Codes*>(a.weights) + index);
    scale = __ldg(a.scales + index / (kQuantizationGroup / kChunk));
    bias = __ldg(a.biases + index / (kQuantizationGroup / kChunk));
  }
  __device__ float at(int i) const {
    // Placing the code in the mantissa of 2^23 is faster than converting it.
    const unsigned code = static_cast<unsigned>(codes >> (i * Bits)) & ((1 << Bits) - 1);
    return (__uint_as_float(0x4B000000 | code) - 0x1p23F) * widen(scale) + widen(bias);
  }
  __device__ float4 half(int i) const { return {at(4 * i), at(4 * i + 1), at(4 * i + 2), at(4 * i + 3)}; }
};

template <>
struct Chunk<WeightFormat::q8> : PackedChunk<8, unsigned long long> {};
template <>
struct Chunk<WeightFormat::q4> : PackedChunk<4, unsigned> {};

// The block is [lane, span, pair].
template <WeightFormat Format, int Rows>
__global__ void __launch_bounds__(kMostWarps* kWarp) linear_kernel(LinearArgs a) {
  extern __shared__ float4 inputs[];  // [row][half of a chunk][chunk], so that lanes read neighbours.
  __shared__ float partial_squares[Rows][kMostWarps];
  __shared__ float partial_sums[Rows][2][kMostWarps];
  let_next_start();

  const int lane = threadIdx.x;
  const int warp = threadIdx.z * blockDim.y + threadIdx.y;
  const int warps = blockDim.z * blockDim.y;
  const int chunks = a.in / kChunk;
  const int pairs = (a.out + 1) / 2;
  const int pair = blockIdx.x * blockDim.z + threadIdx.z;
  const int outputs[2] = {a.gated ? pair : 2 * pair, a.gated ? pairs + pair : 2 * pair + 1};
  const int first_chunk = threadIdx.y * kSpan + lane;

  Chunk<Format> weights[2][kChunksPerLane] = {};
#pragma unroll
  for (int side = 0; side < 2; ++side) {
#pragma unroll
    for (int i = 0; i < kChunksPerLane; ++i) {
      const int chunk = first_chunk + i * kWarp;
      if (pair < pairs && outputs[side] < a.out && chunk < chunks) {
        weights[side][i].load(a, size_t(outputs[side]) * chunks + chunk);
      }
    }
  }
  if (a.norm && blockIdx.x == 0) {
    for (int i = warp * kWarp + lane; i < chunks; i += warps * kWarp) prefetch(a.norm + i * kChunk);
  }
  wait_for_previous();

  // One lane finishes each result. Its residual is fetched now, beside the input.
  const int row = lane / 2;
  const int width = a.gated ? pairs : a.out;
  const int column = a.gated ? pair : 2 * pair + lane % 2;
  const bool finishes = threadIdx.y == 0 && row < Rows && column < width && !(a.gated && lane % 2 == 1);
  const float residual = finishes && a.residual ? a.residual[row * width + column] : 0;

  // The norm's weight goes onto the input here. Its scale is one number, which waits until the end.
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    float squares = 0;
#pragma unroll 4
    for (int i = warp * kWarp + lane; i < 2 * chunks; i += warps * kWarp) {
      float4 x = reinterpret_cast<const float4*>(a.x)[r * 2 * chunks + i];
      if (a.norm) {
        const float4 weight = reinterpret_cast<const float4*>(a.norm)[i];
        squares += dot(x, x);
        x = {x.x * weight.x, x.y * weight.y, x.z * weight.z, x.w * weight.w};
      }
      inputs[(r * 2 + i % 2) * chunks + i / 2] = x;
    }
    if (a.norm) {
      squares = warp_sum(squares);
      if (lane == 0) partial_squares[r][warp] = squares;
    }
  }
  __syncthreads();

  float sums[Rows][2] = {};
#pragma unroll
  for (int i = 0; i < kChunksPerLane; ++i) {
    const int chunk = first_chunk + i * kWarp;
    if (chunk >= chunks) break;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        const float4 x = inputs[(r * 2 + half) * chunks + chunk];
        sums[r][0] += dot(weights[0][i].half(half), x);
        sums[r][1] += dot(weights[1][i].half(half), x);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 2 * Rows; ++i) {
    const float sum = warp_sum(sums[i / 2][i % 2]);
    if (lane == 0) partial_sums[i / 2][i % 2][warp] = sum;
  }
  __syncthreads();
  if (!finishes) return;

  float scale = 1;
  if (a.norm) {
    float squares = 0;
    for (int i = 0; i < warps; ++i) squares += partial_squares[row][i];
    scale = rsqrtf(squares / a.in + a.eps);
  }
  const auto total = [&](int side, int output) {
    float sum = 0;
    for (int span = 0; span < blockDim.y; ++span) sum += partial_sums[row][side][warp + span];
    return sum * scale + (a.bias ? a.bias[output] : 0);
  };
  float result = total(lane % 2, column);
  if (a.gated) result = result / (1 + expf(-result)) * total(1, outputs[1]);
  a.result[row * width + column] = result + residual;
}

template <WeightFormat Format>
void launch_linear(const LinearArgs& a, Stream stream) {
  static_assert(kMostRows == 2 && kMostLinearInputs <= kMostWarps * kSpan * kChunk);
  const int spans = (a.in / kChunk + kSpan - 1) / kSpan;
  const int pairs_per_block = std::max(1, (spans <= 2 ? 8 : kMostWarps) / spans);
  const int blocks = ((a.out + 1) / 2 + pairs_per_block - 1) / pairs_per_block;
  launch(a.rows == 1 ? linear_kernel<Format, 1> : linear_kernel<Format, 2>, blocks, dim3(kWarp, spans, pairs_per_block),
         sizeof(float) * a.rows * a.in, stream, a);
}

}  // namespace

void linear(const LinearArgs& args, Stream stream) {
  switch (args.format) {
    case WeightFormat::f32:
      return launch_linear<WeightFormat::f32>(args, stream);
    case WeightFormat::bf16:
      return launch_linear<WeightFormat::bf16>(args, stream);
    case WeightFormat::q8:
      return launch_linear<WeightFormat::q8>(args, stream);
    case WeightFormat::q4:
      return launch_linear<WeightFormat::q4>(args, stream);
  }
}

}  // namespace kinevox::cuda
