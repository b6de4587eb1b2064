#include "tensor/kernels/cpu/attention.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "tensor/kernels/cpu/product.h"
#include "tensor/kernels/cpu/threads.h"

namespace kinevox::cpu {
namespace {

constexpr std::int64_t kWorthThreads = 1 << 14;  // Multiplications for the scores.

// `turns` holds the cosines of a position's angles, then their sines.
void prepare_head(const float* head, const float* norm, const float* turns, const AttentionArgs& a, float* out) {
  if (norm) {
    rms_normalize(head, norm, a.eps, a.head_dim, out);
    head = out;
  }
  const int half = a.head_dim / 2;
#pragma omp simd
  for (int i = 0; i < half; ++i) {
    const float first = head[i];
    const float second = head[half + i];
    out[i] = first * turns[i] - second * turns[half + i];
    out[half + i] = second * turns[i] + first * turns[half + i];
  }
}

void softmax(std::vector<float>& scores, float scale) {
  const float largest = *std::max_element(scores.begin(), scores.end());
  float total = 0;
  for (float& score : scores) total += score = std::exp((score - largest) * scale);
  for (float& score : scores) score /= total;
}

SequencePast past_of(const AttentionArgs& a, int sequence) {
  if (a.pasts) return a.pasts[sequence];
  const std::int64_t offset = std::int64_t{sequence} * a.kv_heads * a.capacity * a.head_dim;
  return {a.keys + offset, a.values + offset, a.capacity, a.start[sequence]};
}

}  // namespace

void attend(const AttentionArgs& a, const Kernels& kernels) {
  const int dim = a.head_dim;
  const int group = a.heads / a.kv_heads;
  const int rows = a.sequences * a.time;
  std::vector<float> turns(static_cast<std::size_t>(rows) * dim);
  std::int64_t seen = 0;
  for (int row = 0; row < rows; ++row) {
    const int position = past_of(a, row / a.time).start + row % a.time;
    seen += position + 1;
    for (int i = 0; i < dim / 2; ++i) {
      const float angle = static_cast<float>(position) * a.frequencies[i];
      turns[row * dim + i] = std::cos(angle);
      turns[row * dim + dim / 2 + i] = std::sin(angle);
    }
  }

  parallel_for(a.sequences * a.kv_heads, seen * a.heads * dim > kWorthThreads, [&](std::int64_t share) {
    const int sequence = static_cast<int>(share / a.kv_heads);
    const std::int64_t kv_head = share % a.kv_heads;
    const SequencePast past = past_of(a, sequence);
    const int first_row = sequence * a.time;
    if (!past.keys) {
      for (int t = first_row; t < first_row + a.time; ++t) {
        std::fill_n(a.out + (t * a.heads + kv_head * group) * dim, group * dim, 0.0F);
      }
      return;
    }
    float* keys = past.keys + kv_head * past.capacity * dim;
    float* values = past.values + kv_head * past.capacity * dim;
    std::vector<float> query(dim);
    std::vector<float> scores;
    for (int t = first_row; t < first_row + a.time; ++t) {
      const float* row = a.qkv + t * (a.heads + 2 * a.kv_heads) * dim;
      const int position = past.start + t - first_row;
      prepare_head(row + (a.heads + kv_head) * dim, a.k_norm, &turns[t * dim], a, keys + position * dim);
      std::copy_n(row + (a.heads + a.kv_heads + kv_head) * dim, dim, values + position * dim);

      const int first = a.window > 0 ? std::max(0, position + 1 - a.window) : 0;
      const int count = position + 1 - first;
      scores.resize(count);
      for (std::int64_t head = kv_head * group; head < (kv_head + 1) * group; ++head) {
        prepare_head(row + head * dim, a.q_norm, &turns[t * dim], a, query.data());
        kernels.dot_rows(keys + first * dim, count, dim, query.data(), scores.data());
        softmax(scores, 1 / std::sqrt(static_cast<float>(dim)));
        kernels.mix_rows(values + first * dim, count, dim, scores.data(), a.out + (t * a.heads + head) * dim);
      }
    }
  });
}

}  // namespace kinevox::cpu
