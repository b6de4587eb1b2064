// One head's vector across the lanes of a warp, with its norm and RoPE.
#pragma once

#include "tensor/kernels/cuda/common.cuh"

namespace kinevox::cuda {

// A lane's part of a head of up to Quads · 128 values. A quad is two neighbours of the first half and the two of the
// second that RoPE pairs them with. Lanes past the end repeat the last quad.
template <int Quads>
struct Head {
  float4 quads[Quads];

  __device__ static bool is_live(int n, int dim) { return n * kWarp + threadIdx.x < dim / 4; }
  __device__ static unsigned place(int n, int dim) { return min(n * kWarp + threadIdx.x, dim / 4 - 1); }

  // Of vector `index` in a list of them.
  __device__ static Head load(const float* vectors, unsigned index, int dim) {
    Head head;
#pragma unroll
    for (int n = 0; n < Quads; ++n) {
      const float2* first = reinterpret_cast<const float2*>(vectors) + (index * (dim / 2) + place(n, dim));
      const float2 a = __ldcg(first), b = __ldcg(first + dim / 4);
      head.quads[n] = {a.x, a.y, b.x, b.y};
    }
    return head;
  }

  // Gives `put` the lane's values in twos, each with the place of its first.
  template <class Put>
  __device__ void scatter(int dim, Put put) const {
#pragma unroll
    for (int n = 0; n < Quads; ++n) {
      if (!is_live(n, dim)) break;
      put(2 * place(n, dim), float2{quads[n].x, quads[n].y});
      put(2 * place(n, dim) + dim / 2, float2{quads[n].z, quads[n].w});
    }
  }

  __device__ void store(float* vector, int dim) const {
    scatter(dim, [&](unsigned i, float2 values) { *reinterpret_cast<float2*>(vector + i) = values; });
  }

  // The lane's share.
  __device__ float dot(const Head& other) const {
    float sum = cuda::dot(quads[0], other.quads[0]);
#pragma unroll
    for (int n = 1; n < Quads; ++n) sum += cuda::dot(quads[n], other.quads[n]);
    return sum;
  }

  __device__ void scale(float factor) {
#pragma unroll
    for (float4& q : quads) q = {q.x * factor, q.y * factor, q.z * factor, q.w * factor};
  }

  __device__ void add(const Head& other, float factor) {
#pragma unroll
    for (int n = 0; n < Quads; ++n) {
      const float4 a = quads[n], b = other.quads[n];
      quads[n] = {a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z, a.w + factor * b.w};
    }
  }
};

// What the queries or the keys of one position go through, worked out before they exist.
template <int Quads>
class Rotation {
 public:
  // `norm` may be null.
  __device__ Rotation(const AttentionArgs& a, const float* norm, int position)
      : dim_(a.head_dim), inverse_dim_(norm ? 1.0F / a.head_dim : 0), eps_(norm ? a.eps : 1) {
    if (norm) weights_ = Head<Quads>::load(norm, 0, dim_);
#pragma unroll
    for (int n = 0; n < Quads; ++n) {
      if (!norm) weights_.quads[n] = {1, 1, 1, 1};
      if (!Head<Quads>::is_live(n, dim_)) weights_.quads[n] = {};
      const float2 frequencies = reinterpret_cast<const float2*>(a.frequencies)[Head<Quads>::place(n, dim_)];
      turns_[n][0] = turn(position * frequencies.x), turns_[n][1] = turn(position * frequencies.y);
      // This cannot happen. The test keeps the compiler from putting the work off until its results are used.
      if (turns_[n][0].x + turns_[n][0].y + turns_[n][1].x + turns_[n][1].y > 4) __trap();
    }
  }

  // All but the norm's scale. Lanes past the end get zeros. `squares` becomes the lane's share of those of `x`.
  __device__ Head<Quads> operator()(Head<Quads> x, float& squares) const {
    squares = 0;
#pragma unroll
    for (int n = 0; n < Quads; ++n) {
      const float4 q = x.quads[n], w = weights_.quads[n];
      const float4 v = {q.x * w.x, q.y * w.y, q.z * w.z, q.w * w.w};
      const float2 a = turns_[n][0], b = turns_[n][1];
      squares += Head<Quads>::is_live(n, dim_) ? dot(q, q) : 0;
      x.quads[n] = {v.x * a.x - v.z * a.y, v.y * b.x - v.w * b.y, v.z * a.x + v.x * a.y, v.w * b.x + v.y * b.y};
    }
    return x;
  }

  __device__ float scale(float all_squares) const { return rsqrtf(all_squares * inverse_dim_ + eps_); }

 private:
  // The cosine and the sine. Whole turns are taken off in two parts, which is as exact as sincosf() and much less code.
  __device__ static float2 turn(float angle) {
    const float turns = rintf(angle * 0.15915494F);
    const float rest = fmaf(turns, 1.7484555e-7F, fmaf(turns, -6.2831855F, angle));
    float2 result;
    sincospif(rest * 0.31830988F, &result.y, &result.x);
    return result;
  }

  Head<Quads> weights_;
  float2 turns_[Quads][2];
  int dim_;
  float inverse_dim_, eps_;
};

}  // namespace kinevox::cuda
