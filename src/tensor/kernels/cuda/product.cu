// Linear layers over many rows, and convolutions, on tensor cores and to float32's precision.
//
// TF32 keeps 11 bits of a number, so each is split into a high and a low part and the products that matter are added
// up: three, or two for bf16 weights, which have no low part. A warp takes 16 pairs of the weights' rows and a run of
// the result's rows, straight from memory. If there are few such tiles, several warps share the inputs of each.
#include <algorithm>

#include "tensor/kernels/cuda/chunk.cuh"

namespace kinevox::cuda {
namespace {

constexpr int kPairs = 16;                   // Of a warp, as an instruction takes 16 rows of weights
constexpr int kTileRows = 8;                 // and 8 of the input.
constexpr int kQuad = 4;                     // Lanes that share a row,
constexpr int kEach = kProductStep / kQuad;  // and the neighbouring inputs that each takes in a step.
constexpr int kStride = 2 * kPairs + 4;      // Of a row of sums in shared memory. The sum of squares follows them.
constexpr int kPrefetchedBytes = 12 << 20;   // Of the weights, while the kernel before this one runs.

template <int Count>
struct Split {
  unsigned high[Count], low[Count];

  // Veltkamp's splitting rounds to the nearest, so that what the tensor cores drop does not all have one sign.
  __device__ void set(int i, float value) {
    const float rounded = __fmaf_rn(value, -0x1p13F, __fmaf_rn(value, 0x1p13F, value));
    high[i] = __float_as_uint(rounded);
    low[i] = __float_as_uint(value - rounded);
  }
};

__device__ void multiply_add(float (&sums)[4], const unsigned (&w)[4], const unsigned (&x)[2]) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
      "%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]), "r"(x[0]), "r"(x[1]));
#else
  __trap();
#endif
}

struct alignas(16) Values {
  float at[kEach];
};

// A lane's part of kProductStep inputs. Their order does not matter to a sum, so a lane gives the instructions its own
// neighbouring inputs in turn.
template <WeightFormat Format, int Tiles>
struct Step {
  Chunk<Format, kEach> weights[2][2];  // [side][the lane's two rows]
  Values x[Tiles];

  __device__ void add_to(float (&sums)[2][Tiles][4]) const {
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      // Tensor cores round towards zero, which would add up over a long row.
      float parts[Tiles][4] = {};
#pragma unroll
      for (int i = 0; i < kEach; i += 2) {
        Split<4> w;
#pragma unroll
        for (int n = 0; n < 4; ++n) {
          const float weight = weights[side][n % 2].weight(i + n / 2);
          w.set(n, weight);
          if constexpr (Format == WeightFormat::bf16) w.high[n] = __float_as_uint(weight);
        }
#pragma unroll
        for (int tile = 0; tile < Tiles; ++tile) {
          Split<2> v;
          v.set(0, x[tile].at[i]), v.set(1, x[tile].at[i + 1]);
          if constexpr (Format != WeightFormat::bf16) multiply_add(parts[tile], w.low, v.high);
          multiply_add(parts[tile], w.high, v.low);
          multiply_add(parts[tile], w.high, v.high);
        }
      }
#pragma unroll
      for (int n = 0; n < 4 * Tiles; ++n) sums[side][n / 4][n % 4] += parts[n / 4][n % 4];
    }
  }
};

// From the sums [run][share][row][kStride] of a block.
__device__ void finish(const LinearArgs& a, const float* partial, int run_rows, int first_row, int first_pair) {
  const int pairs = pairs_of(a);
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * kWarp + threadIdx.x;
  const int pair = first_pair + thread % kPairs;
  if (pair >= pairs) return;
  const int rows = min(run_rows * blockDim.z, a.rows - first_row);
  for (int r = thread / kPairs; r < rows; r += blockDim.z * blockDim.y * (kWarp / kPairs)) {
    float sums[2] = {};
    float squares = 0;
    for (int share = 0; share < blockDim.y; ++share) {
      const float* row = partial + ((r / run_rows * blockDim.y + share) * run_rows + r % run_rows) * kStride;
      sums[0] += row[thread % kPairs], sums[1] += row[kPairs + thread % kPairs], squares += row[2 * kPairs];
    }
    const float scale = a.norm ? rsqrtf(squares / a.in + a.eps) : 1;
    const auto total = [&](int side) { return sums[side] * scale + (a.bias ? a.bias[side * pairs + pair] : 0); };
    const auto write = [&](int column, float value) {
      const size_t place = size_t(first_row + r) * (a.gated ? pairs : a.out) + column;
      a.result[place] = value + (a.residual ? a.residual[place] : 0);
    };
    write(pair, a.gated ? swiglu(total(0), total(1)) : total(0));
    if (!a.gated && pairs + pair < a.out) write(pairs + pair, total(1));
  }
}

// The block is [lane, share of the inputs, run of rows]. Neighbouring blocks have the same weights.
template <WeightFormat Format, int Tiles>
__global__ void __maxnreg__(Tiles == 1 ? 128 : 168) product_kernel(const ProductArgs p) {
  constexpr int kRunRows = Tiles * kTileRows;
  constexpr int kInFlight = Tiles == 1 && Format != WeightFormat::f32 ? 2 : 1;  // Steps, loaded before one is used.
  extern __shared__ float partial[];
  let_next_start();

  const LinearArgs& a = p.linear;
  const int row_blocks = divide_up(a.rows, kRunRows * blockDim.z);
  const int first_row = blockIdx.x % row_blocks * kRunRows * blockDim.z;
  const int first_pair = blockIdx.x / row_blocks * kPairs;
  const int line = threadIdx.x / kQuad;
  const int member = threadIdx.x % kQuad;
  const int own_row = first_row + threadIdx.z * kRunRows + line;
  const int tap_steps = a.in / kProductStep;
  const int steps = own_row - line < a.rows ? p.taps * tap_steps : 0;
  const auto first_chunk = [&](int side, int pair) {
    return size_t(min(side * pairs_of(a) + first_pair + pair, a.out - 1)) * (p.taps * a.in / kEach);
  };
  if (first_row == 0 && threadIdx.y == 0 && threadIdx.z == 0) {
    constexpr int kChunkBytes = kEach * bits_of(Format) / 8;
    prefetch(
        static_cast<const char*>(a.weights) + first_chunk(threadIdx.x / kPairs, threadIdx.x % kPairs) * kChunkBytes,
        min(p.taps * a.in / kEach * kChunkBytes, (kPrefetchedBytes / a.out / 16 + 1) * 16));
  }
  wait_for_previous();

  float sums[2][Tiles][4] = {};
  float squares[Tiles] = {};
  for (int base = threadIdx.y * kInFlight; base < steps; base += blockDim.y * kInFlight) {
    Step<Format, Tiles> loaded[kInFlight];
    Values norm[kInFlight];
#pragma unroll
    for (int n = 0; n < kInFlight; ++n) {
      const int step = min(base + n, steps - 1);
      const int tap = p.taps == 1 ? 0 : step / tap_steps;
      const int column = (step - tap * tap_steps) * kQuad + member;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        loaded[n].weights[i / 2][i % 2].load({a.weights, a.scales, a.biases},
                                             first_chunk(i / 2, line + i % 2 * kPairs / 2) + step * kQuad + member);
      }
#pragma unroll
      for (int tile = 0; tile < Tiles; ++tile) {
        const int from = (own_row + tile * kTileRows) * p.stride + tap * p.dilation - p.pad_before;
        loaded[n].x[tile] = {};
        if (from >= 0 && from < p.steps && base + n < steps) {
          loaded[n].x[tile] = reinterpret_cast<const Values*>(a.x + size_t(from) * a.in)[column];
        }
      }
      if (a.norm) norm[n] = reinterpret_cast<const Values*>(a.norm)[column];
    }
#pragma unroll
    for (int n = 0; n < kInFlight; ++n) {
      // The norm's scale is positive, so it can wait until the end.
      if (a.norm) {
#pragma unroll
        for (int i = 0; i < Tiles * kEach; ++i) {
          float& x = loaded[n].x[i / kEach].at[i % kEach];
          squares[i / kEach] += x * x;
          x *= norm[n].at[i % kEach];
        }
      }
      if (p.input_slope != 1) {
#pragma unroll
        for (int i = 0; i < Tiles * kEach; ++i) {
          float& x = loaded[n].x[i / kEach].at[i % kEach];
          x = x < 0 ? x * p.input_slope : x;
        }
      }
      loaded[n].add_to(sums);
    }
  }

  // A lane has the sums of the weights' rows `line` and `line + 8`, for the input's `2 · member` and the next.
  float* own = partial + (threadIdx.z * blockDim.y + threadIdx.y) * kRunRows * kStride;
#pragma unroll
  for (int tile = 0; tile < Tiles; ++tile) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      own[(tile * kTileRows + 2 * member + i % 2) * kStride + i / 2 * (kPairs / 2) + line] = sums[i / 4][tile][i % 4];
    }
    for (int distance = 1; distance < kQuad; distance *= 2)
      squares[tile] += __shfl_xor_sync(kAllLanes, squares[tile], distance);
    if (member == 0) own[(tile * kTileRows + line) * kStride + 2 * kPairs] = squares[tile];
  }
  __syncthreads();
  finish(a, partial, kRunRows, first_row, first_pair);
}

template <WeightFormat Format>
void launch_product(const ProductArgs& p, Stream stream) {
  constexpr int kMostTiles = 4;
  const LinearArgs& a = p.linear;
  const int processors = attribute(cudaDevAttrMultiProcessorCount);
  const int groups = divide_up(pairs_of(a), kPairs);
  const auto all_runs = [&](int tiles) { return std::int64_t{groups} * divide_up(a.rows, tiles * kTileRows); };
  // Long runs read the weights less often, and short ones keep more of the GPU busy.
  const int tiles = a.rows > 2 * kTileRows && 2 * all_runs(kMostTiles) >= processors ? kMostTiles : 1;
  const int warps = (tiles == 1 ? 8 : 4) * (all_runs(tiles) <= processors ? 2 : 1);
  int runs = 1;
  while (runs < warps && runs * tiles * kTileRows < a.rows && all_runs(tiles) / (2 * runs) >= 9 * processors) runs *= 2;
  launch(tiles == 1 ? product_kernel<Format, 1> : product_kernel<Format, kMostTiles>,
         groups * divide_up(a.rows, runs * tiles * kTileRows), dim3(kWarp, warps / runs, runs),
         sizeof(float) * warps * tiles * kTileRows * kStride, stream, p);
}

}  // namespace

void product(const ProductArgs& args, Stream stream) {
  with_format(args.linear.format, [&](auto format) { launch_product<format.value>(args, stream); });
}

}  // namespace kinevox::cuda
