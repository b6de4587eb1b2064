// Head norms, RoPE, the cache update and attention, with one block for each head of each new position.
//
// A block works out the new keys that it needs for itself, so it never waits for another block to write the cache.
#include "tensor/kernels/cuda/common.cuh"

namespace kinevox::cuda {
namespace {

constexpr int kWarps = 16;
constexpr int kInFlight = 4;  // Positions that a warp loads before it uses the first.

// By one warp, for a head of up to Quads · 128.
template <int Quads>
__device__ void prepare_head(const float* head, const float* norm, int position, const AttentionArgs& a, float* out) {
  const int half = a.head_dim / 2;
  float2 pairs[2 * Quads] = {};
  float2 weights[2 * Quads] = {};
  float frequencies[2 * Quads] = {};
  float squares = 0;
#pragma unroll
  for (int n = 0; n < 2 * Quads; ++n) {
    const int i = n * kWarp + threadIdx.x;
    if (i >= half) break;
    pairs[n] = {head[i], head[half + i]};
    weights[n] = norm ? float2{norm[i], norm[half + i]} : float2{1, 1};
    frequencies[n] = a.frequencies[i];
  }
#pragma unroll
  for (const float2& pair : pairs) squares += pair.x * pair.x + pair.y * pair.y;
  const float scale = norm ? rsqrtf(warp_sum(squares) / a.head_dim + a.eps) : 1;
#pragma unroll
  for (int n = 0; n < 2 * Quads; ++n) {
    const int i = n * kWarp + threadIdx.x;
    if (i >= half) break;
    float sine, cosine;
    sincosf(position * frequencies[n], &sine, &cosine);
    const float first = pairs[n].x * scale * weights[n].x;
    const float second = pairs[n].y * scale * weights[n].y;
    out[i] = first * cosine - second * sine;
    out[half + i] = second * cosine + first * sine;
  }
}

// The grid is [head, new position] and the block [lane, warp]. A lane holds Quads · 4 values of a head.
template <int Quads>
__global__ void __launch_bounds__(kWarps* kWarp) attention_kernel(AttentionArgs a) {
  constexpr int kMostDim = Quads * kWarp * 4;
  __shared__ __align__(16) float query[kMostDim];
  __shared__ __align__(16) float new_keys[kMostRows][kMostDim];
  __shared__ __align__(16) float new_values[kMostRows][kMostDim];
  __shared__ __align__(16) float partial_out[kWarps][kMostDim];
  __shared__ float partial_largest[kWarps], partial_total[kWarps];
  let_next_start();

  const int lane = threadIdx.x;
  const int warp = threadIdx.y;
  const int thread = warp * kWarp + lane;
  const int head = blockIdx.x;
  const int t = blockIdx.y;
  const int dim = a.head_dim;
  const int group = a.heads / a.kv_heads;
  float* keys = a.keys + size_t(head / group) * a.capacity * dim;
  float* values = a.values + size_t(head / group) * a.capacity * dim;

  // The weights that stream past between two steps push all of these out of the cache.
  prefetch(a.start);
  if (thread < dim / 2) prefetch(a.frequencies + thread);
  if (a.q_norm && thread < dim) prefetch(a.q_norm + thread), prefetch(a.k_norm + thread);
  if (thread * 8 < a.capacity * dim) prefetch(keys + thread * 8), prefetch(values + thread * 8);
  wait_for_previous();

  const int start = *a.start;
  const int position = start + t;
  if (position >= a.capacity) __trap();
  const auto part = [&](int row, int index) { return a.qkv + (row * (a.heads + 2 * a.kv_heads) + index) * dim; };
  if (warp <= t) {
    prepare_head<Quads>(part(warp, a.heads + head / group), a.k_norm, start + warp, a, new_keys[warp]);
  } else if (warp == kMostRows) {
    prepare_head<Quads>(part(t, head), a.q_norm, position, a, query);
  } else if (const int row = warp - kMostRows - 1; row >= 0 && row <= t) {
    for (int i = lane; i < dim; i += kWarp) new_values[row][i] = part(row, a.heads + a.kv_heads + head / group)[i];
  }
  __syncthreads();
  if (head % group == 0 && thread < dim) {
    keys[position * dim + thread] = new_keys[t][thread];
    values[position * dim + thread] = new_values[t][thread];
  }

  const auto quad = [&](const float* vector, int n) {
    const int i = n * kWarp + lane;
    return i * 4 < dim ? reinterpret_cast<const float4*>(vector)[i] : float4{};
  };

  // Each warp runs an online softmax over its share of the positions.
  const float scale = rsqrtf(dim);
  float largest = -INFINITY;
  float total = 0;
  float4 out[Quads] = {};
  const int first = a.window > 0 ? max(0, position + 1 - a.window) : 0;
  for (int base = first + warp; base <= position; base += kWarps * kInFlight) {
    float4 k[kInFlight][Quads], v[kInFlight][Quads];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const int p = min(base + i * kWarps, position);
#pragma unroll
      for (int n = 0; n < Quads; ++n) {
        k[i][n] = quad(p < start ? keys + p * dim : new_keys[p - start], n);
        v[i][n] = quad(p < start ? values + p * dim : new_values[p - start], n);
      }
    }
    float scores[kInFlight] = {};
    float new_largest = largest;
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
#pragma unroll
      for (int n = 0; n < Quads; ++n) scores[i] += dot(k[i][n], quad(query, n));
      scores[i] = warp_sum(scores[i]) * scale;
      if (base + i * kWarps > position) scores[i] = -INFINITY;
      new_largest = fmaxf(new_largest, scores[i]);
    }
    const float fade = expf(largest - new_largest);
    largest = new_largest;
    total *= fade;
#pragma unroll
    for (float4& o : out) o = {o.x * fade, o.y * fade, o.z * fade, o.w * fade};
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const float p = expf(scores[i] - largest);
      total += p;
#pragma unroll
      for (int n = 0; n < Quads; ++n) {
        out[n] = {out[n].x + p * v[i][n].x, out[n].y + p * v[i][n].y, out[n].z + p * v[i][n].z,
                  out[n].w + p * v[i][n].w};
      }
    }
  }
#pragma unroll
  for (int n = 0; n < Quads; ++n) reinterpret_cast<float4*>(partial_out[warp])[n * kWarp + lane] = out[n];
  if (lane == 0) partial_largest[warp] = largest, partial_total[warp] = total;
  __syncthreads();

  if (thread >= dim) return;
  for (const float other : partial_largest) largest = fmaxf(largest, other);
  float sum = 0;
  total = 0;
#pragma unroll
  for (int w = 0; w < kWarps; ++w) {
    const float fade = expf(partial_largest[w] - largest);
    sum += partial_out[w][thread] * fade;
    total += partial_total[w] * fade;
  }
  a.out[(t * a.heads + head) * dim + thread] = sum / total;
}

}  // namespace

void attend(const AttentionArgs& args, Stream stream) {
  launch(args.head_dim <= 4 * kWarp ? attention_kernel<1> : attention_kernel<2>, dim3(args.heads, args.time),
         dim3(kWarp, kWarps), 0, stream, args);
}

}  // namespace kinevox::cuda
