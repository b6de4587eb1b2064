#include "tensor/kernels/cpu/product.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <vector>

#include "base/divide_up.h"
#include "tensor/kernels/cpu/threads.h"

namespace kinevox::cpu {
namespace {

constexpr std::int64_t kStagedBytes = 256 << 10;  // Input that a thread keeps in its L2 cache while weights pass by.
constexpr std::int64_t kMostRows = 384;
constexpr std::int64_t kWorthThreads = 1 << 18;  // Multiplications.
constexpr int kSharesPerThread = 4;              // So that a slow or busy core does not hold up the rest.
constexpr int kPanelsAtOnce = 4;                 // The widest tile.

void round_to_bytes(const float* x, bool evens_first, ActivationGroup& group) {
  float largest = 0;
  float taint = 0;  // NaN if any input is not finite, which rounding would otherwise hide.
#pragma omp simd reduction(max : largest) reduction(+ : taint)
  for (int i = 0; i < kQuantizationGroup; ++i) {
    largest = std::abs(x[i]) > largest ? std::abs(x[i]) : largest;
    taint += x[i] * 0;
  }
  const float inverse = largest > 1e-30F ? 127 / largest : 0;
  std::int8_t codes[kQuantizationGroup];
  int sum = 0;
  for (int i = 0; i < kQuantizationGroup; ++i) {
    const int code = round_to_int(x[i] * inverse);
    codes[i] = static_cast<std::int8_t>(code);
    sum += code;
  }
  if (evens_first) {
#pragma GCC unroll 64
    for (int i = 0; i < kQuantizationGroup; ++i) group.codes[i / 8 * 8 + i % 2 * 4 + i % 8 / 2] = codes[i];
  } else {
    std::copy_n(codes, kQuantizationGroup, group.codes);
  }
  group.scale = largest / 127 + taint;
  group.sum = group.scale * static_cast<float>(sum);
}

// One thread's copy of the input for a block of rows: padded, through the norm and the activation, and rounded to bytes
// if the weights are quantised.
class Stage {
 public:
  Block prepare(const Product& p, const Panels& w, std::int64_t first_row, int rows) {
    const int in = w.in();
    // Rows a power of two apart would share cache sets.
    const std::int64_t pitch = in % 256 == 0 ? in + 16 : in;
    const std::int64_t steps = std::int64_t{rows - 1} * p.stride + std::int64_t{w.taps() - 1} * p.dilation + 1;
    grow(floats_, steps * pitch);
    for (std::int64_t step = 0; step < steps; ++step) {
      fill(p, first_row * p.stride - p.pad_before + step, in, &floats_[step * pitch]);
    }
    Block block{.x = floats_.data(),
                .row_stride = pitch * p.stride,
                .tap_stride = pitch * p.dilation,
                .rows = rows,
                .taps = w.taps(),
                .in = in,
                .weights = w.data(),
                .panel_bytes = w.panel_bytes(),
                .bias = p.bias,
                .residual = p.residual ? p.residual + first_row * w.out() : nullptr,
                .out = p.out + first_row * w.out(),
                .columns = w.out()};
    if (w.format() == WeightFormat::q8 || w.format() == WeightFormat::q4) {
      const int groups = in / kQuantizationGroup;
      grow(groups_, std::int64_t{rows} * groups);
      for (int row = 0; row < rows; ++row) {
        for (int group = 0; group < groups; ++group) {
          round_to_bytes(&floats_[row * block.row_stride + group * kQuantizationGroup], w.format() == WeightFormat::q4,
                         groups_[row * groups + group]);
        }
      }
      block.x = groups_.data();
      block.row_stride = groups;
    }
    return block;
  }

 private:
  template <class T>
  static void grow(std::vector<T>& buffer, std::size_t size) {
    if (buffer.size() < size) buffer.resize(size);
  }

  static void fill(const Product& p, std::int64_t time, int in, float* to) {
    if (time < 0 || time >= p.in_time) {
      std::fill_n(to, in, 0.0F);
      return;
    }
    const float* from = p.x + time * in;
    if (p.norm) {
      rms_normalize(from, p.norm, p.eps, in, to);
      from = to;
    }
    const float slope = p.input_slope;
#pragma omp simd
    for (int i = 0; i < in; ++i) to[i] = from[i] * (from[i] > 0 ? 1 : slope);
  }

  std::vector<float> floats_;
  std::vector<ActivationGroup> groups_;
};

}  // namespace

void rms_normalize(const float* x, const float* weight, float eps, int width, float* out) {
  float squares = 0;
#pragma omp simd reduction(+ : squares)
  for (int i = 0; i < width; ++i) squares += x[i] * x[i];
  const float scale = 1 / std::sqrt(squares / static_cast<float>(width) + eps);
#pragma omp simd
  for (int i = 0; i < width; ++i) out[i] = x[i] * scale * weight[i];
}

void multiply(const Product& p, const Panels& w, const Kernels& kernels) {
  if (p.out_time == 0) return;
  const int threads = p.out_time * w.out() * w.taps() * w.in() < kWorthThreads ? 1 : thread_count();

  // The work is cut by rows first. If that gives too few shares, as in decoding, each block is cut by panels too.
  const std::int64_t rows_that_fit = kStagedBytes / (std::int64_t{sizeof(float)} * w.in() * p.stride);
  const std::int64_t most_rows = std::clamp<std::int64_t>(rows_that_fit, 8 * kTileRows, kMostRows);
  const std::int64_t block_rows = divide_up(p.out_time, divide_up(p.out_time, most_rows) * kTileRows) * kTileRows;
  const std::int64_t blocks = divide_up(p.out_time, block_rows);
  const std::int64_t wanted_cuts = divide_up(threads * kSharesPerThread, blocks);
  const int share_panels = static_cast<int>(divide_up(w.count(), wanted_cuts * kPanelsAtOnce)) * kPanelsAtOnce;
  const std::int64_t cuts = divide_up(w.count(), share_panels);

  static std::atomic<std::int64_t> blocks_so_far = 0;  // Numbers every block, so a thread knows what it has staged.
  const std::int64_t first_block = blocks_so_far.fetch_add(blocks);
  parallel_for(blocks * cuts, threads > 1, [&](std::int64_t share) {
    thread_local Stage stage;
    thread_local Block block;
    thread_local std::int64_t staged = -1;
    if (staged != first_block + share / cuts) {
      staged = first_block + share / cuts;
      const std::int64_t first_row = share / cuts * block_rows;
      block = stage.prepare(p, w, first_row, static_cast<int>(std::min(block_rows, p.out_time - first_row)));
    }
    block.first_panel = static_cast<int>(share % cuts) * share_panels;
    block.end_panel = std::min(block.first_panel + share_panels, w.count());
    kernels.multiply(block, w.format());
  });
}

}  // namespace kinevox::cpu
