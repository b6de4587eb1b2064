// The fused kernels of a decoding step. Each is a few microseconds of work, so what counts is to keep memory busy
// across their boundaries. Nothing here depends on an engine or on CUDA's headers.
#pragma once

#include "tensor/kernels/attention_args.h"
#include "tensor/kernels/format.h"

struct CUstream_st;

namespace kinevox::cuda {

using Stream = CUstream_st*;

inline constexpr int kMostRows = 2;              // Positions that linear() and attend() take at once.
inline constexpr int kMostLinearInputs = 12160;  // Over all rows; what fits the shared memory of any GPU.
inline constexpr int kMostLogits = 4096;

// All memory is contiguous and on the device. `Fusion` explains the optional parts, which may be null.
struct LinearArgs {
  const float* x;  // [rows, in], 16-byte aligned like `norm`; `in` is a multiple of 8.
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

struct SampleArgs {
  const float* logits;
  int count;
  float temperature;
  int top_k;
  float top_p;
  const float* uniform;
  int* id;
};

struct RowsArgs {
  const void* table;  // Float32 or bf16 [rows, width].
  WeightFormat format;
  int rows, width;
  const int* ids;
  int count;
  float* out;
};

// Each throws std::runtime_error if it cannot be launched.
void linear(const LinearArgs& args, Stream stream);
void attend(const AttentionArgs& args, Stream stream);
void sample(const SampleArgs& args, Stream stream);
void take_rows(const RowsArgs& args, Stream stream);

}  // namespace kinevox::cuda
