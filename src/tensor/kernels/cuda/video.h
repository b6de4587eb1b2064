// The fused kernels of the video models. Each is one pass over large tensors, so what counts is the bytes moved.
// tensor/transformer.h, tensor/fp8.h and tensor/volume.h explain what they compute.
#pragma once

#include <cstdint>

#include "tensor/kernels/cuda/kernels.h"

namespace kinevox::cuda {

// Threads move kPack values at a time. Every address is 16-byte aligned, and every width and stride is a multiple of
// it.
inline constexpr int kPack = 8;

// A norm keeps its row in registers, two packs to a thread, so its width is a multiple of 2 · kPack and at most this.
inline constexpr int kMostNormWidth = 2 * kPack * 1024;

// Activations [count, width], in bf16 or float32. A result has the same type and shape, and is contiguous.
struct Tokens {
  const void* data;
  std::int64_t stride;
  std::int64_t count;
  int width;
  bool bf16;
};

// Float32 [rows, width], and each token's row; with `levels` null, row 0.
struct Table {
  const float* data;
  std::int64_t stride;
  int rows;
  const int* levels;
};

inline constexpr float kLargestFp8 = 448;

// Where tokens go that are rounded to fp8.
struct Fp8Rows {
  std::uint8_t* codes;
  float* scales;
};

struct ModulateArgs {
  Tokens x;
  Table scale, shift;
  bool centre, normalize;
  float eps;
  void* out;  // Or, if that is null:
  Fp8Rows rounded;
};

struct AddGatedArgs {
  Tokens x, y;
  Table gate;
  void* out;
};

struct RotateArgs {
  Tokens x;
  const void* weight;  // These three have the type of x and are contiguous. The tables may be null.
  const void* cos;
  const void* sin;
  int head_dim;  // A multiple of 2 · kPack.
  float eps;
  void* out;
};

struct HeadGates {
  const void* logits;  // Of the tokens' type.
  std::int64_t stride;
  int head_dim;
};

struct GateHeadsArgs {
  Tokens x;
  HeadGates gates;
  void* out;
};

// The tokens have a width that suits a norm. They are rounded after the GELU, and the gates unless those are null.
struct ToFp8Args {
  Tokens x;
  bool gelu;
  HeadGates gates;
  Fp8Rows out;
};

// `count` contiguous weights, to bf16 or float32.
struct WidenArgs {
  const void* codes;
  std::int64_t count;
  const float* row_scales;  // Of fp8 rows
  int width;                // of this width. Or, if they are null,
  int bits;                 // the weights are packed in groups.
  const Bf16* scales;
  const Bf16* biases;
  bool bf16;
  void* out;
};

struct PixelNormArgs {
  Tokens x;  // The pixels of all frames.
  std::int64_t frame_pixels;
  int before, after;
  float eps;
  void* out;  // Longer than x by the added frames.
};

// x + bias + residual, which finishes a convolution. `out` may be x.
struct AddBiasArgs {
  Tokens x;
  const void* bias;      // These have the type of x and are contiguous.
  const void* residual;  // It may be null.
  void* out;
};

// Each throws std::runtime_error if it cannot be launched.
void modulate(const ModulateArgs& args, Stream stream);
void add_gated(const AddGatedArgs& args, Stream stream);
void norm_and_rotate(const RotateArgs& args, Stream stream);
void gate_heads(const GateHeadsArgs& args, Stream stream);
void to_fp8(const ToFp8Args& args, Stream stream);
void widen_weights(const WidenArgs& args, Stream stream);
void pixel_norm_silu(const PixelNormArgs& args, Stream stream);
void add_bias(const AddBiasArgs& args, Stream stream);

}  // namespace kinevox::cuda
