// A matrix times one or two vectors, with the norm before it and the bias, gate and residual after it.
//
// Each multiprocessor has one block, which takes its share of the pairs of rows in rounds. In a round, each team of
// warps takes one pair, and each warp a span of its inputs, which it keeps in registers. On Hopper a further warp
// streams the weights into shared memory, from the moment that the kernel before this one starts.
#include <algorithm>

#include "tensor/kernels/cuda/chunk.cuh"
#include "tensor/kernels/cuda/ring.cuh"

namespace kinevox::cuda {
namespace {

constexpr int kWarps = 12;  // That multiply.
constexpr int kThreads = kWarps * kWarp;
constexpr int kUsualEach = 16;  // Inputs that a lane holds, or twice as many for a long row.
constexpr int kMostRounds = 16;
constexpr int kHeldSums = 8;                            // Of a lane, from several rounds, before the warp adds them up.
constexpr int kMostPairs = kThreads / (2 * kMostRows);  // Of a block, so that each result has a thread.
constexpr int kInputPadding = 8;                        // Quads after each row of the input, which stagger the banks.
constexpr int kSharedToSpare = 20 << 10;                // Beside two blocks' rings: for their sums, and for attention.
// Of a block. That keeps memory busy, and more would hold up the inputs of the kernel that is at work.
constexpr int kBytesInFlight = 50 << 10;

// Inputs are multiplied by the first, so that their products with Chunk::raw() codes are normal numbers. The sums then
// lack the second.
constexpr float kInputGain = 0x1p80F;
constexpr float kSumGain = 0x1p53F;

struct Plan {
  LinearArgs a;
  int each_block, left_over;  // Pairs. The first blocks take one more.
  int spans, teams;
  int inverse_spans;           // In 256ths, rounded up, since a division would be on the path of every result.
  int row_bytes, scale_bytes;  // Of one row's values, and of its scales or its biases.
  int input_bytes;             // The ring comes after these.
  int slots, slots_in_flight;
  // A slot has two sides, each with the values of a row for each team, then their scales and then their biases.
  int scales_at, biases_at, side_bytes;
  float inverse_in;
};

// Of the warps that multiply.
__device__ void meet() { asm volatile("bar.sync 1, %0;" ::"n"(kThreads) : "memory"); }

__device__ void fill_ring(const Plan& p, int first, int count, Ring& ring, char* slots) {
  Ring::Turn turn, oldest;
  for (int pair = 0; pair < count; pair += p.teams) {
    const int rows = min(p.teams, count - pair);
    const auto row_of = [&](int side) { return size_t(side * pairs_of(p.a) + first + pair); };
    if (pair >= p.slots_in_flight * p.teams) {
      ring.await_full(oldest);
      oldest.advance(p.slots);
    }
    if (turn.lap > 0) ring.await_free(turn);
    ring.expect(turn.slot, 2 * rows * (p.row_bytes + 2 * p.scale_bytes));
    for (int side = 0; side < 2; ++side) {
      char* to = slots + (2 * turn.slot + side) * p.side_bytes;
      const auto copy = [&](const void* from, int bytes) {
        ring.copy(turn.slot, to, static_cast<const char*>(from) + row_of(side) * bytes, rows * bytes);
        to += p.teams * bytes;
      };
      copy(p.a.weights, p.row_bytes);
      if (p.scale_bytes > 0) copy(p.a.scales, p.scale_bytes), copy(p.a.biases, p.scale_bytes);
    }
    turn.advance(p.slots);
  }
}

// A lane's inputs, which are those of every 32nd chunk of a span.
template <WeightFormat Format, int Each>
struct Inputs {
  static constexpr int kCount = is_packed(Format) ? 16 : 128 / bits_of(Format);  // In a chunk.
  static constexpr int kQuads = kCount / 4;
  static constexpr int kChunks = Each / kCount;

  float x[kChunks][kCount];
  float totals[kChunks];  // What a packed chunk's bias multiplies.

  // In shared memory, a row is [quad of a chunk][chunk], so that lanes read neighbours.
  __device__ static int place(int chunk, int quad, int chunks) {
    return quad * (chunks + kInputPadding / kQuads) + chunk;
  }

  __device__ void load(const float4* row, int first_chunk, int chunks) {
#pragma unroll
    for (int c = 0; c < kChunks; ++c) {
      const int chunk = first_chunk + c * kWarp;
      totals[c] = 0;
#pragma unroll
      for (int q = 0; q < kQuads; ++q) {
        const float4 v = chunk < chunks ? row[place(chunk, q, chunks)] : float4{};
        x[c][4 * q] = v.x, x[c][4 * q + 1] = v.y, x[c][4 * q + 2] = v.z, x[c][4 * q + 3] = v.w;
        totals[c] += (v.x + v.y) + (v.z + v.w);
      }
      totals[c] = totals[c] * (1 / kInputGain) * (1 / kSumGain);
    }
  }

  __device__ float times(const Chunk<Format, kCount> (&weights)[kChunks]) const {
    float sum = -0.0F;  // Which the compiler need not add.
#pragma unroll
    for (int c = 0; c < kChunks; ++c) {
      float part = 0;
#pragma unroll
      for (int i = 0; i < kCount; ++i) part = fmaf(weights[c].raw(i), x[c][i], part);
      sum += is_packed(Format) ? part * widen(weights[c].scale) + totals[c] * widen(weights[c].bias) : part;
    }
    return sum;
  }
};

// The norm's weight goes onto the input here. Its scale is one number, which waits until the end. `meanwhile` runs
// while the input is on its way.
template <WeightFormat Format, int Rows, int Each, class Work>
__device__ void share_input(const LinearArgs& a, float4* shared, float (&squares)[Rows], Work meanwhile) {
  using Own = Inputs<Format, Each>;
  constexpr float kGain = is_packed(Format) ? kInputGain : 1;
  const int quads = a.in / 4;
  constexpr int kEarly = 2;  // The rest of a long norm would take too many registers.
  const auto norm = [&](int i) {
    return a.norm && i < quads ? __ldcg(reinterpret_cast<const float4*>(a.norm) + i) : float4{1, 1, 1, 1};
  };
  float4 x[Each / 4][Rows], weights[kEarly];
#pragma unroll
  for (int n = 0; n < Each / 4; ++n) {
    const int i = n * kThreads + threadIdx.x;
    if (n < kEarly) weights[n] = norm(i);
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      x[n][r] = i < quads ? __ldcg(reinterpret_cast<const float4*>(a.x) + r * quads + i) : float4{};
    }
  }
  meanwhile();
#pragma unroll
  for (int n = 0; n < Each / 4; ++n) {
    const unsigned i = n * kThreads + threadIdx.x;
    if (i >= quads) break;
    const float4 w = n < kEarly ? weights[n % kEarly] : norm(i);
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      const float4 v = x[n][r];
      squares[r] += dot(v, v);
      shared[r * (quads + kInputPadding) + Own::place(i / Own::kQuads, i % Own::kQuads, quads / Own::kQuads)] = {
          v.x * w.x * kGain, v.y * w.y * kGain, v.z * w.z * kGain, v.w * w.w * kGain};
    }
  }
}

// Gives each lane the warp's sum of value `lane / 4`. Each exchange halves the values that a lane holds.
__device__ float spread_sums(float (&values)[kHeldSums]) {
#pragma unroll
  for (int half = kHeldSums / 2; half > 0; half /= 2) {
    const int distance = half * (kWarp / kHeldSums);
    const bool upper = threadIdx.x & distance;
#pragma unroll
    for (int i = 0; i < half; ++i) {
      const float low = values[i], high = values[half + i];
      values[i] = (upper ? high : low) + __shfl_xor_sync(kAllLanes, upper ? low : high, distance);
    }
  }
  values[0] += __shfl_xor_sync(kAllLanes, values[0], 2);
  return values[0] + __shfl_xor_sync(kAllLanes, values[0], 1);
}

// By halves, which is a shorter chain of additions.
template <int First, int Count, class Term>
__device__ float sum_of(Term term) {
  if constexpr (Count == 1) {
    return term(First);
  } else {
    return sum_of<First, Count / 2>(term) + sum_of<First + Count / 2, Count - Count / 2>(term);
  }
}

// The registers leave room for the next kernel's block, and for attention's.
template <WeightFormat Format, int Rows, int Each, bool Streamed>
__global__ void __maxnreg__(Each > kUsualEach ? 128
                            : !Streamed       ? 80
                            : Rows == 1       ? 56
                                              : 72) linear_kernel(const Plan p) {
  using Own = Inputs<Format, Each>;
  extern __shared__ float4 shared[];
  __shared__ Ring ring;
  __shared__ __align__(16) float partial_squares[Rows][kWarps];
  __shared__ float
      partial_sums[kMostRounds * kWarps * Rows * 2 + kWarps];  // [pair][row][side][span], and some to spare.
  let_next_start();

  const LinearArgs& a = p.a;
  const int lane = threadIdx.x % kWarp;
  const int warp = __shfl_sync(kAllLanes, threadIdx.x / kWarp, 0);  // So the compiler knows that the lanes agree.
  const int pairs = pairs_of(a);
  const int first = blockIdx.x * p.each_block + min(blockIdx.x, p.left_over);
  const int count = p.each_block + (blockIdx.x < p.left_over);
  char* slots = reinterpret_cast<char*>(shared) + p.input_bytes;
  if constexpr (Streamed) {
    if (threadIdx.x == kThreads) ring.open(p.slots, p.teams * p.spans);
    __syncthreads();
    if (threadIdx.x == kThreads) fill_ring(p, first, count, ring, slots);
    if (warp == kWarps) return;
  }

  // Each thread finishes one result of the block's.
  const int own_side = threadIdx.x % 2;
  const int own_row = threadIdx.x / 2 % Rows;
  const int own_pair = threadIdx.x / (2 * Rows);
  const int output = own_side * pairs + first + own_pair;
  const bool has_output = own_pair < count && output < a.out;
  const bool writes = has_output && !(a.gated && own_side == 1);
  const int place = own_row * (a.gated ? pairs : a.out) + output;

  const int team = warp * p.inverse_spans / 256u;
  const int span = warp - team * p.spans;
  const int chunks = a.in / Own::kCount;
  const int first_chunk = span * Own::kChunks * kWarp + lane;
  if (a.norm && blockIdx.x == 0 && threadIdx.x == 0) prefetch(a.norm, a.in * sizeof(float));
  if (a.bias && has_output) prefetch(a.bias + output);
  wait_for_previous();

  const float bias = has_output && a.bias ? __ldcg(a.bias + output) : 0;
  const float residual = writes && a.residual ? __ldcg(a.residual + place) : 0;
  float squares[Rows] = {};
  int landed = 0;
  share_input<Format, Rows, Each>(a, shared, squares, [&] {
    if constexpr (Streamed) landed = ring.landed(p.slots);
  });
  meet();

  Own inputs[Rows];
#pragma unroll
  for (int r = 0; r < Rows; ++r) inputs[r].load(shared + r * (a.in / 4 + kInputPadding), first_chunk, chunks);

  const int end = team < p.teams ? count : 0;
  const int end_of_landed = landed * p.teams;
  const int end_of_refilled = count - p.slots * p.teams + team;
  Ring::Turn turn;
  const char* values = slots;
  const auto multiply = [&](int pair, float* sums) {  // [row][side]
    if (Streamed && pair >= end_of_landed) ring.await_full(turn);
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      Chunk<Format, Own::kCount> weights[Own::kChunks];
#pragma unroll
      for (int c = 0; c < Own::kChunks; ++c) {
        const unsigned chunk = min(first_chunk + c * kWarp, chunks - 1);  // Past the end, the inputs are zeros.
        if constexpr (Streamed) {
          const auto at = [&](int bytes) { return reinterpret_cast<const Bf16*>(values + bytes); };
          weights[c].load({values, at(p.scales_at), at(p.biases_at)}, team * chunks + chunk);
        } else {
          const size_t row = min(side * pairs + first + pair, a.out - 1);
          weights[c].load({a.weights, a.scales, a.biases}, row * chunks + chunk);
        }
      }
#pragma unroll
      for (int r = 0; r < Rows; ++r) sums[2 * r + side] = inputs[r].times(weights);
      values += p.side_bytes;
    }
    if constexpr (Streamed) {
      if (pair < end_of_refilled) {
        __syncwarp();
        if (lane == 0) ring.release(turn.slot);
      }
      turn.advance(p.slots);
      if (turn.slot == 0) values = slots;
    }
  };

  // Every warp goes through at least once, for the squares, whose exchanges take no time beside those of the sums.
  constexpr int kHeldRounds = kHeldSums / (2 * Rows);
  int pair = team;
  do {
    float sums[kHeldSums] = {};
#pragma unroll
    for (int round = 0; round < kHeldRounds; ++round) {
      if (pair + round * p.teams >= end) break;
      multiply(pair + round * p.teams, sums + round * 2 * Rows);
    }
    float warp_squares[Rows];
#pragma unroll
    for (int r = 0; r < Rows; ++r) warp_squares[r] = warp_sum(squares[r]);
    const float sum = spread_sums(sums);
    const unsigned held = lane / (kWarp / kHeldSums);
    const int held_pair = pair + held / (2 * Rows) * p.teams;
    if (lane % (kWarp / kHeldSums) == 0 && held_pair < end) {
      partial_sums[(held_pair * 2 * Rows + held % (2 * Rows)) * p.spans + span] = sum;
    }
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (lane == 0) partial_squares[r][warp] = warp_squares[r];
    }
    pair += kHeldRounds * p.teams;
  } while (pair < end);
  meet();

  if (warp * kWarp >= count * 2 * Rows) return;
  const float* own_sums = partial_sums + (has_output ? threadIdx.x * p.spans : 0);
  float parts[kWarps];
#pragma unroll
  for (int i = 0; i < kWarps; ++i) parts[i] = own_sums[i];
  float sum = sum_of<0, kWarps>([&](int i) { return i < p.spans ? parts[i] : 0; });
  const float all_squares = sum_of<0, kWarps>([&](int i) { return partial_squares[own_row][i]; });
  if (is_packed(Format)) sum *= kSumGain;
  float result = sum * (a.norm ? rsqrtf(all_squares * p.inverse_in + a.eps) : 1) + bias;
  if (a.gated) result = swiglu(result, __shfl_xor_sync(kAllLanes, result, 1));
  if (writes) a.result[place] = result + residual;
}

template <WeightFormat Format>
void launch_linear(const LinearArgs& a, Stream stream) {
  static_assert(kMostRows == 2 && kMostLinearInputs == 2 * kUsualEach * kThreads);
  const bool is_long = a.in > kUsualEach * kThreads;
  Plan p{.a = a,
         .spans = divide_up(a.in, (is_long ? 2 : 1) * kUsualEach * kWarp),
         .row_bytes = a.in * bits_of(Format) / 8,
         .scale_bytes = is_packed(Format) ? a.in / kQuantizationGroup * 2 : 0,
         .input_bytes = divide_up(a.rows * (a.in + 4 * kInputPadding) * 4, 128) * 128,
         .inverse_in = 1.0F / a.in};
  p.teams = kWarps / p.spans;
  p.scales_at = p.teams * p.row_bytes;
  p.biases_at = p.scales_at + p.teams * p.scale_bytes;
  p.side_bytes = p.biases_at + p.teams * p.scale_bytes;
  p.inverse_spans = divide_up(256, p.spans);

  // Two blocks share a multiprocessor: one at work, and the next kernel's, whose ring is filling.
  const int half_of_shared = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / 2;
  const int most_shared = half_of_shared - kSharedToSpare / 2 + 256;
  const int slots_that_fit = std::min((most_shared - p.input_bytes) / (2 * p.side_bytes), Ring::kMostSlots);
  const bool streamed = overlaps() && !is_long && slots_that_fit >= 1 && a.out % 2 == 0 && p.scale_bytes % 16 == 0;
  const int pairs = pairs_of(a);
  const int resident = attribute(cudaDevAttrMultiProcessorCount) * (streamed || is_long ? 1 : 2);
  const int blocks =
      std::min(pairs, divide_up(divide_up(pairs, std::min(kMostPairs, kMostRounds * p.teams)), resident) * resident);
  p.each_block = pairs / blocks;
  p.left_over = pairs % blocks;
  p.slots = streamed ? std::min(slots_that_fit, divide_up(divide_up(pairs, blocks), p.teams)) : 0;
  p.slots_in_flight = std::min(p.slots, std::max(kBytesInFlight / (2 * p.side_bytes), 1));

  const bool one = a.rows == 1;
  const auto kernel =
      is_long    ? linear_kernel<Format, 1, 2 * kUsualEach, false>
      : streamed ? one ? linear_kernel<Format, 1, kUsualEach, true> : linear_kernel<Format, 2, kUsualEach, true>
      : one ? linear_kernel<Format, 1, kUsualEach, false>
                 : linear_kernel<Format, 2, kUsualEach, false>;
  // A recorded launch may need more than this one, so the limit never falls.
  constexpr int kMostInputBytes = kMostLinearInputs * 4 + kMostRows * kInputPadding * 16;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             streamed ? half_of_shared : kMostInputBytes));
  // Once a multiprocessor holds two blocks of one kernel, it gets two of every second kernel, and all wait for it. So
  // products with a norm, which are every second one, ask for more memory than two could have.
  const int shared_bytes = streamed && a.norm ? half_of_shared : p.input_bytes + p.slots * 2 * p.side_bytes;
  launch(kernel, blocks, kThreads + (streamed ? kWarp : 0), shared_bytes, stream, p,
         streamed ? Carveout::shared : Carveout::any);
}

}  // namespace

void linear(const LinearArgs& args, Stream stream) {
  with_format(args.format, [&](auto format) { launch_linear<format.value>(args, stream); });
}

}  // namespace kinevox::cuda
