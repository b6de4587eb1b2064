#include "tensor/kernels/cpu/shorts.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <new>

#include "base/divide_up.h"
#include "tensor/kernels/cpu/threads.h"

namespace kinevox::cpu {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr int kBlockRows = 10 * kTileRows;       // Their codes stay in the L2 cache while the weights pass by.
constexpr int kQueryRows = 3 * kTileRows;        // And these rows' scores, beside a head's keys and values.
constexpr std::int64_t kWorthThreads = 1 << 17;  // Multiplications.
constexpr int kSharesPerThread = 4;
constexpr int kPanelsAtOnce = 4;  // The widest tile.

// A thread's rounded rows. The last code of an odd row is whatever was there, since its weight is 0.
struct Stage {
  void make_room(int rows, int pairs) {
    codes.resize(std::max(codes.size(), std::size_t{2} * rows * pairs));
    scales.resize(std::max<std::size_t>(scales.size(), rows));
  }

  void round(const FloatWindows& windows, const ShortKernels& kernels) {
    const FloatRows& x = windows.steps;
    const int count = windows.taps * x.columns;
    const std::int64_t pitch = 2 * divide_up(count, 2);
    make_room(x.rows, static_cast<int>(pitch / 2));
    for (int row = 0; row < x.rows; ++row) {
      scales[row] = kernels.round(side_by_side(windows, row), count, &codes[row * pitch]);
    }
  }

  const float* side_by_side(const FloatWindows& windows, int row) {
    const FloatRows& x = windows.steps;
    const float* from = x.data + row * x.stride;
    if (windows.taps == 1 || windows.tap_stride == x.columns) return from;
    gathered.resize(static_cast<std::size_t>(windows.taps) * x.columns);
    for (int tap = 0; tap < windows.taps; ++tap) {
      std::copy_n(from + tap * windows.tap_stride, x.columns, &gathered[tap * x.columns]);
    }
    return gathered.data();
  }

  std::vector<std::int16_t> codes;
  std::vector<float> scales, gathered;
};

std::vector<float> column_means(const FloatRows& x) {
  std::vector<float> means(x.columns);
  const float share = 1 / static_cast<float>(x.rows);
  for (int row = 0; row < x.rows; ++row) {
    for (int i = 0; i < x.columns; ++i) means[i] += x.data[row * x.stride + i] * share;
  }
  return means;
}

}  // namespace

const ShortKernels* short_kernels([[maybe_unused]] const Kernels& kernels) {
#if defined(__x86_64__)
  if (&kernels == &kAvx512) return &kShortAvx512;
  if (&kernels == &kAvx2) return &kShortAvx2;
#endif
  return nullptr;
}

ShortPanels::ShortPanels(int out, int in, const ShortKernels& kernels)
    : kernels_(&kernels), out_(out), in_(in), scales_(static_cast<std::size_t>(panels()) * kPanel) {
  const std::size_t bytes = scales_.size() * pairs() * 2 * sizeof(std::int16_t);
  void* memory = std::aligned_alloc(kCacheLine, bytes);
  if (memory == nullptr) throw std::bad_alloc();
  codes_.reset(static_cast<std::int16_t*>(std::memset(memory, 0, bytes)), std::free);
}

ShortPanels::ShortPanels(const FloatRows& weights, const ShortKernels& kernels)
    : ShortPanels(weights.rows, weights.columns, kernels) {
  parallel_for(panels(), std::int64_t{out_} * in_ > kWorthThreads, [&](int panel) {
    for (int row = panel * kPanel; row < std::min(out_, (panel + 1) * kPanel); ++row) {
      set_row(row, weights.data + row * weights.stride);
    }
  });
}

void ShortPanels::set_row(int row, const float* values) {
  thread_local std::vector<std::int16_t> codes;
  const std::int64_t count = 2 * pairs();
  codes.resize(count);
  codes.back() = 0;
  scales_[row] = kernels_->round(values, in_, codes.data());
  std::int16_t* to = codes_.get() + row / kPanel * count * kPanel + row % kPanel * 2;
  for (std::int64_t i = 0; i < count; i += 2) std::memcpy(to + i * kPanel, &codes[i], 2 * sizeof(std::int16_t));
}

ShortBlock ShortPanels::block(const std::int16_t* x, const float* scales, int rows, float* out,
                              std::int64_t out_stride) const {
  return {.x = x,
          .row_scales = scales,
          .rows = rows,
          .pairs = pairs(),
          .weights = codes_.get(),
          .column_scales = scales_.data(),
          .end_panel = panels(),
          .out = out,
          .out_stride = out_stride,
          .columns = out_};
}

// The work is cut by rows first. If that gives too few shares, as in decoding, each block is cut by panels too.
void ShortPanels::multiply(const FloatWindows& windows, const After& after, float* out) const {
  const FloatRows& x = windows.steps;
  if (x.rows == 0) return;
  const int threads = std::int64_t{x.rows} * out_ * in_ < kWorthThreads ? 1 : thread_count();
  const int blocks = divide_up(x.rows, kBlockRows);
  const int wanted_cuts = divide_up(threads * kSharesPerThread, blocks);
  const int share_panels = divide_up(panels(), wanted_cuts * kPanelsAtOnce) * kPanelsAtOnce;
  const int cuts = divide_up(panels(), share_panels);
  parallel_for(std::int64_t{blocks} * cuts, threads > 1, [&](int share) {
    thread_local Stage stage;
    const int first = share / cuts * kBlockRows;
    const int rows = std::min(kBlockRows, x.rows - first);
    const std::int64_t offset = std::int64_t{first} * out_;
    stage.round({{x.data + first * x.stride, rows, x.columns, x.stride}, windows.taps, windows.tap_stride}, *kernels_);
    ShortBlock b = block(stage.codes.data(), stage.scales.data(), rows, out + offset, out_);
    b.first_panel = share % cuts * share_panels;
    b.end_panel = std::min(b.first_panel + share_panels, panels());
    b.bias = after.bias;
    b.residual = after.residual ? after.residual + offset : nullptr;
    kernels_->multiply(b);
    const int column = b.first_panel * kPanel;
    for (int row = 0; after.gelu && row < rows; ++row) {
      kernels_->gelu(b.out + row * b.out_stride + column, std::min(b.end_panel * kPanel, out_) - column);
    }
  });
}

// What all keys share changes no weight, and what all values share is added back. So both are rounded without it.
ShortMemory::ShortMemory(const FloatRows& keys, const FloatRows& values, int heads, const ShortKernels& kernels)
    : mean_value_(column_means(values)) {
  const int count = keys.rows;
  const int dim = keys.columns / heads;
  const std::vector<float> mean_key = column_means(keys);
  for (int head = 0; head < heads; ++head) {
    keys_.push_back(ShortPanels(count, dim, kernels));
    values_.push_back(ShortPanels(dim, count, kernels));
  }
  parallel_for(heads, std::int64_t{count} * keys.columns > kWorthThreads, [&](int head) {
    thread_local std::vector<float> key;
    thread_local std::vector<float> transposed;
    key.resize(dim);
    transposed.resize(static_cast<std::size_t>(dim) * count);
    const int first = head * dim;
    for (int row = 0; row < count; ++row) {
      const float* from = keys.data + row * keys.stride + first;
      for (int i = 0; i < dim; ++i) key[i] = from[i] - mean_key[first + i];
      keys_[head].set_row(row, key.data());
      from = values.data + row * values.stride + first;
      for (int i = 0; i < dim; ++i) transposed[i * count + row] = from[i] - mean_value_[first + i];
    }
    for (int i = 0; i < dim; ++i) values_[head].set_row(i, &transposed[static_cast<std::size_t>(i) * count]);
  });
}

void ShortMemory::attend(const FloatRows& queries, float* out) const {
  const int blocks = divide_up(queries.rows, kQueryRows);
  const int count = keys_.front().out();
  const bool worth_threads = std::int64_t{queries.rows} * count * width() > kWorthThreads;
  parallel_for(std::ssize(keys_) * blocks, worth_threads, [&](int share) {
    thread_local Stage stage;
    thread_local std::vector<float> scores;
    const ShortPanels& keys = keys_[share / blocks];
    const ShortPanels& values = values_[share / blocks];
    const ShortKernels& kernels = *keys.kernels_;
    const int column = share / blocks * keys.in();
    const std::int64_t first = share % blocks * kQueryRows;
    const int rows = std::min(kQueryRows, queries.rows - static_cast<int>(first));

    scores.resize(std::max(scores.size(), static_cast<std::size_t>(rows) * count));
    stage.round({{queries.data + first * queries.stride + column, rows, keys.in(), queries.stride}}, kernels);
    kernels.multiply(keys.block(stage.codes.data(), stage.scales.data(), rows, scores.data(), count));

    stage.make_room(rows, values.pairs());
    const float scale = 1 / std::sqrt(static_cast<float>(keys.in()));
    for (std::int64_t row = 0; row < rows; ++row) {
      stage.scales[row] =
          kernels.round_softmax(&scores[row * count], count, scale, &stage.codes[row * 2 * values.pairs()]);
    }
    ShortBlock mix =
        values.block(stage.codes.data(), stage.scales.data(), rows, out + first * width() + column, width());
    mix.bias = &mean_value_[column];
    kernels.multiply(mix);
  });
}

}  // namespace kinevox::cpu
