// Products of 16-bit integers, of which x86 makes twice as many in a cycle as of floats, from half as many bytes.
//
// Each row of either side has one scale, chosen so that no sum can overflow. For rows of n, that leaves an error of
// about √n / 160,000 of a typical value: for Whisper's widths, as much as rounding to float16 does.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "tensor/kernels/cpu/short_kernels.h"

namespace kinevox::cpu {

// Those that go with `kernels`. Null where floats are as fast.
const ShortKernels* short_kernels(const Kernels& kernels);

struct FloatRows {
  const float* data;
  int rows, columns;
  std::int64_t stride;
};

// A convolution's input as the rows of a product: each is `taps` of `steps`' rows, `tap_stride` floats apart.
struct FloatWindows {
  FloatRows steps;
  int taps = 1;
  std::int64_t tap_stride = 0;
};

// A matrix [out, in].
class ShortPanels {
 public:
  // Pointers that are not needed are null.
  struct After {
    const float* bias = nullptr;
    bool gelu = false;
    const float* residual = nullptr;  // Not with `gelu`.
  };

  ShortPanels(const FloatRows& weights, const ShortKernels& kernels);

  int out() const { return out_; }
  int in() const { return in_; }

  // Into contiguous [rows, out], on all threads.
  void multiply(const FloatWindows& windows, const After& after, float* out) const;

 private:
  friend class ShortMemory;

  // With no rows yet. Each is then given to set_row(), on any thread.
  ShortPanels(int out, int in, const ShortKernels& kernels);
  void set_row(int row, const float* values);

  int pairs() const { return (in_ + 1) / 2; }
  int panels() const { return (out_ + kPanel - 1) / kPanel; }

  // Of all the panels, on this thread.
  ShortBlock block(const std::int16_t* x, const float* scales, int rows, float* out, std::int64_t out_stride) const;

  const ShortKernels* kernels_;
  int out_, in_;
  std::shared_ptr<std::int16_t> codes_;
  std::vector<float> scales_;
};

// Attention's keys and values, each [keys, heads · head_dim], as two matrices for each head.
class ShortMemory {
 public:
  ShortMemory(const FloatRows& keys, const FloatRows& values, int heads, const ShortKernels& kernels);

  int width() const { return static_cast<int>(mean_value_.size()); }

  // Into contiguous [queries.rows, width], on all threads.
  void attend(const FloatRows& queries, float* out) const;

 private:
  std::vector<ShortPanels> keys_, values_;
  std::vector<float> mean_value_;
};

}  // namespace kinevox::cpu
