// Head norms, RoPE, the cache update and attention, with a block or a cluster for each head of each new position.
//
// With one new position to a sequence, a warp of each block works out the new key for itself, so no block waits for
// another to write the cache. With more, a kernel of their own writes them first. A step is bound by the length of
// one warp's path from its input to its result, so all else is done before wait_for_previous().
#include "tensor/kernels/cuda/head.cuh"
#include "tensor/kernels/cuda/ring.cuh"

namespace kinevox::cuda {
namespace {

constexpr int kFewWarps = 5;  // One for the new position, and the others for the cache.
constexpr int kManyWarps = 16;
constexpr int kClusterBlocks = 8;
constexpr int kInFlight = 4;          // Positions that a warp loads before it uses the first.
constexpr int kMostPrefetched = 512;  // Positions of a head.

// The cache of one head of a sequence.
__device__ SequencePast past_of(const AttentionArgs& a, int sequence, int kv_head) {
  const size_t before = size_t(sequence) * a.kv_heads * a.capacity * a.head_dim;
  SequencePast past = a.pasts
                          ? a.pasts[sequence]
                          : SequencePast{a.keys + before, a.values + before, a.capacity, __ldcg(a.start + sequence)};
  if (past.keys) {
    past.keys += size_t(kv_head) * past.capacity * a.head_dim;
    past.values += size_t(kv_head) * past.capacity * a.head_dim;
  }
  return past;
}

// The queries, keys and values of the block's position. The grid is [head, new position, sequence].
__device__ size_t own_row(const AttentionArgs& a) { return blockIdx.z * a.time + blockIdx.y; }
__device__ const float* own_qkv(const AttentionArgs& a) {
  return a.qkv + own_row(a) * (a.heads + 2 * a.kv_heads) * a.head_dim;
}

__device__ float power_of_two(float exponent) {
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(exponent));
  return result;
}

// The block is one warp.
template <int Quads>
__global__ void store_kernel(AttentionArgs a) {
  let_next_start();
  wait_for_previous();
  const SequencePast past = past_of(a, blockIdx.z, blockIdx.x);
  if (!past.keys) return;
  const int position = past.start + blockIdx.y;
  if (position < 0 || position >= past.capacity) __trap();
  auto key = Head<Quads>::load(own_qkv(a), a.heads + blockIdx.x, a.head_dim);
  const auto value = Head<Quads>::load(own_qkv(a), a.heads + a.kv_heads + blockIdx.x, a.head_dim);
  const Rotation<Quads> rotate(a, a.k_norm, position);
  float squares;
  key = rotate(key, squares);
  key.scale(rotate.scale(warp_sum(squares)));
  key.store(past.keys + size_t(position) * a.head_dim, a.head_dim);
  value.store(past.values + size_t(position) * a.head_dim, a.head_dim);
}

// A warp's online softmax over its share of the positions. Scores are in powers of two.
template <int Quads, int Warps>
struct Share {
  const AttentionArgs& a;
  SequencePast past;
  int head, kv_head;
  int warp;  // Among the head's.
  float scale = 1.44269504F * rsqrtf(a.head_dim);
  float largest = -INFINITY;
  float total = 0;
  Head<Quads> sum = {};

  // The start was read early. Only one from the table is certain, so another is read again beside the input.
  __device__ int true_start() const { return a.pasts ? past.start : __ldcg(a.start + blockIdx.z); }

  // Each gives the true start, and has written nothing if that is not the one that it knew.
  __device__ int take_new_position() {
    const int dim = a.head_dim;
    const Rotation<Quads> rotate_query(a, a.q_norm, past.start), rotate_key(a, a.k_norm, past.start);
    const bool stores = head * a.kv_heads == kv_head * a.heads;
    wait_for_previous();
    const int start = true_start();
    const auto query = Head<Quads>::load(own_qkv(a), head, dim);
    const auto raw_key = Head<Quads>::load(own_qkv(a), a.heads + kv_head, dim);
    sum = Head<Quads>::load(own_qkv(a), a.heads + a.kv_heads + kv_head, dim);
    float parts[3];  // The squares of the key and of the query, and their product.
    Head<Quads> key = rotate_key(raw_key, parts[0]);
    parts[2] = rotate_query(query, parts[1]).dot(key);
    warp_sums(parts);
    key.scale(rotate_key.scale(parts[0]));
    largest = parts[2] * rotate_key.scale(parts[0]) * rotate_query.scale(parts[1]) * scale;
    total = 1;
    if (stores && start == past.start)
      key.store(past.keys + size_t(start) * dim, dim), sum.store(past.values + size_t(start) * dim, dim);
    return start;
  }

  __device__ int take_cached_positions() {
    const int dim = a.head_dim;
    const int position = past.start + blockIdx.y;
    const int first = a.window > 0 ? max(0, position + 1 - a.window) : 0;
    const int last = a.time == 1 ? position - 1 : position;
    const int warps = a.time == 1 ? Warps - 1 : Warps;
    int base = first + warp;
    // The weights that stream past between two steps push the cache out of L2.
    if (a.time == 1 && warp == 0 && threadIdx.x < 2 && last >= first) {
      prefetch((threadIdx.x == 0 ? past.keys : past.values) + size_t(first) * dim,
               min(last + 1 - first, kMostPrefetched) * dim * sizeof(float));
    }
    const Rotation<Quads> rotate(a, a.q_norm, position);
    wait_for_previous();
    const int start = true_start();
    if (base > last) return start;

    Head<Quads> keys[kInFlight], values[kInFlight];
    const auto load = [&] {
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) keys[i] = Head<Quads>::load(past.keys, min(base + i * warps, last), dim);
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) values[i] = Head<Quads>::load(past.values, min(base + i * warps, last), dim);
    };
    const auto raw_query = Head<Quads>::load(own_qkv(a), head, dim);
    load();
    float squares;
    const Head<Quads> query = rotate(raw_query, squares);
    while (true) {
      float scores[kInFlight + 1];  // And the query's squares.
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) scores[i] = query.dot(keys[i]) * scale;
      scores[kInFlight] = squares;
      warp_sums(scores);
      const float before = largest;
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) largest = fmaxf(largest, scores[i] *= rotate.scale(scores[kInFlight]));
      const float fade = power_of_two(before - largest);
      total *= fade;
      sum.scale(fade);
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const float weight = base + i * warps <= last ? power_of_two(scores[i] - largest) : 0;
        total += weight;
        sum.add(values[i], weight);
      }
      base += warps * kInFlight;
      if (base > last) return start;
      load();
    }
  }
};

__device__ void meet_cluster() {
#if __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
#endif
}

// The block is [lane, warp], and a head has a cluster of `Blocks`. Each of them finishes a slice of the head's values,
// from the sums that every warp sends it. The registers fit beside those of linear().
template <int Quads, int Warps, int Blocks>
__global__ void __maxnreg__(Quads == 1 ? 72 : 128) attention_kernel(const __grid_constant__ AttentionArgs a) {
  constexpr int kAllWarps = Blocks * Warps;
  constexpr unsigned kSlice = Quads * kWarp * 4 / Blocks;
  __shared__ __align__(16) float sums[kAllWarps][kSlice];
  __shared__ __align__(16) float2 softmaxes[kAllWarps];  // The largest score, and the total.
  __shared__ Ring ring;                                  // A cluster's barrier would wait for all of a block's stores.
  let_next_start();

  const int head = blockIdx.x / Blocks;
  const int rank = blockIdx.x % Blocks;
  const int warp = rank * Warps + threadIdx.y;
  const int kv_head = head * a.kv_heads / a.heads;
  float* out = a.out + (own_row(a) * a.heads + head) * a.head_dim;
  SequencePast past = past_of(a, blockIdx.z, kv_head);
  if (!past.keys) {
    wait_for_previous();
    if (warp == 0) Head<Quads>{}.store(out, a.head_dim);
    return;
  }

  if constexpr (Blocks > 1) {
    if (threadIdx.x == 0 && threadIdx.y == 0) {
      const int values = min(max(a.head_dim - rank * int{kSlice}, 0), int{kSlice});
      ring.open(1, 1);
      ring.expect(0, kAllWarps * (values * sizeof(float) + sizeof(float2)));
    }
    meet_cluster();
  }
  const auto send = [&](unsigned to_rank, void* to, float2 values) {
    if constexpr (Blocks > 1) {
      ring.send(0, to_rank, to, values);
    } else {
      *static_cast<float2*>(to) = values;
    }
  };

  while (true) {
    Share<Quads, kAllWarps> share{a, past, head, kv_head, warp};
    if (past.start < 0 || past.start > past.capacity - a.time) {
      wait_for_previous();
      past.start = share.true_start();
      if (past.start < 0 || past.start > past.capacity - a.time) __trap();
      continue;
    }
    past.start = a.time == 1 && warp == kAllWarps - 1 ? share.take_new_position() : share.take_cached_positions();
    if (past.start != share.past.start) continue;
    share.sum.scatter(a.head_dim,
                      [&](unsigned i, float2 values) { send(i / kSlice, &sums[warp][i % kSlice], values); });
    if (threadIdx.x < Blocks) send(threadIdx.x, &softmaxes[warp], {share.largest, share.total});
    break;
  }
  if constexpr (Blocks > 1) {
    ring.await_full({});
  } else {
    __syncthreads();
  }

  // Neighbouring lanes take the warps of one block each.
#pragma unroll 1
  for (int i = threadIdx.y * kWarp + threadIdx.x; i < kSlice * Blocks; i += Warps * kWarp) {
    const int first = i % Blocks * Warps;
    float largest = -INFINITY;
#pragma unroll
    for (int w = 0; w < Warps; ++w) largest = fmaxf(largest, softmaxes[first + w].x);
    for (int d = 1; d < Blocks; d *= 2) largest = fmaxf(largest, __shfl_xor_sync(kAllLanes, largest, d));
    float sum = 0;
    float total = 0;
#pragma unroll
    for (int w = 0; w < Warps; ++w) {
      const float fade = power_of_two(softmaxes[first + w].x - largest);
      sum += sums[first + w][i / Blocks] * fade;
      total += softmaxes[first + w].y * fade;
    }
    for (int d = 1; d < Blocks; d *= 2) {
      sum += __shfl_xor_sync(kAllLanes, sum, d), total += __shfl_xor_sync(kAllLanes, total, d);
    }
    const int place = rank * kSlice + i / Blocks;
    if (first == 0 && place < a.head_dim) out[place] = __fdividef(sum, total);
  }
}

template <int Quads>
void launch_attention(const AttentionArgs& a, Stream stream) {
  const int rows = a.sequences * a.time;
  const Carveout carveout = rows <= kMostRows ? Carveout::shared : Carveout::any;
  if (a.time > 1) launch(store_kernel<Quads>, dim3(a.kv_heads, a.time, a.sequences), kWarp, 0, stream, a, carveout);
  const auto run = [&](void (*kernel)(AttentionArgs), int warps, int blocks) {
    launch(kernel, dim3(a.heads * blocks, a.time, a.sequences), dim3(kWarp, warps), 0, stream, a, carveout, blocks);
  };
  const bool may_be_long = a.pasts || a.capacity > (kFewWarps - 1) * kInFlight;
  const int processors_each = may_be_long ? attribute(cudaDevAttrMultiProcessorCount) / (rows * a.heads) : 0;
  if (overlaps() && processors_each >= kClusterBlocks) {
    run(attention_kernel<Quads, kFewWarps, kClusterBlocks>, kFewWarps, kClusterBlocks);
  } else if (processors_each >= 1) {
    run(attention_kernel<Quads, kManyWarps, 1>, kManyWarps, 1);
  } else {
    run(attention_kernel<Quads, kFewWarps, 1>, kFewWarps, 1);
  }
}

}  // namespace

void attend(const AttentionArgs& args, Stream stream) {
  (args.head_dim <= 4 * kWarp ? launch_attention<1> : launch_attention<2>)(args, stream);
}

}  // namespace kinevox::cuda
