// The fused kernels of speech. In a decoding step each is a few microseconds of work, so what counts is to keep memory
// busy across their boundaries. Nothing here depends on an engine or on CUDA's headers.
#pragma once

#include <cstdint>

#include "tensor/kernels/attention_args.h"
#include "tensor/kernels/format.h"
#include "tensor/kernels/sample_args.h"

struct CUstream_st;

namespace kinevox::cuda {

using Stream = CUstream_st*;

inline constexpr int kMostRows = 2;              // That linear() takes at once.
inline constexpr int kMostLinearInputs = 12288;  // Over all of its rows; what fits the shared memory of any GPU.
inline constexpr int kProductStep = 32;          // The inputs of product() are a multiple of this.
inline constexpr int kMostProductRows = 1 << 24;
inline constexpr int kMostDecodedRows = 256;  // Of a batch's step, or of a piece of a prompt.
inline constexpr int kMostLogits = 4096;

// All memory is contiguous and on the device. `Fusion` explains the optional parts, which may be null.
struct LinearArgs {
  const float* x;  // [rows, in], 16-byte aligned like `weights` and `norm`; `in` is a multiple of 8.
  const void* weights;
  const Bf16* scales;
  const Bf16* biases;
  WeightFormat format;
  int rows, in, out;  // `out` counts the weights' rows, so it is twice the result's width if gated.
  const float* norm;
  float eps;
  const float* bias;
  bool gated;
  const float* residual;
  float* result;
};

// A convolution, or with one tap a linear layer, on the tensor cores of Ampere and later.
struct ProductArgs {
  LinearArgs linear;  // `rows` counts the result's, and x has `steps`. Only one tap goes with a norm.
  int steps, taps, stride, dilation, pad_before;
  float input_slope;
};

struct RowsArgs {
  const void* table;  // Float32 or bf16 [rows, width].
  WeightFormat format;
  int rows, width;
  const int* ids;
  int count;
  float* out;
};

// All is 16-byte aligned, and `channels` is a multiple of 4.
struct SnakeArgs {
  const float* x;  // [steps, channels]
  const float* frequency;
  const float* gain;
  std::int64_t steps;
  int channels;
  float* out;
};

// Each throws std::runtime_error if it cannot be launched. No kernel that is still running may be writing the weights
// of linear(), or the table, frequencies and norms of attend(), which are read early.
void linear(const LinearArgs& args, Stream stream);
void product(const ProductArgs& args, Stream stream);
void attend(const AttentionArgs& args, Stream stream);
void sample(const SampleArgs& args, Stream stream);
void take_rows(const RowsArgs& args, Stream stream);
void snake(const SnakeArgs& args, Stream stream);

}  // namespace kinevox::cuda
