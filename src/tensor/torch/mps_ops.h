// The operations that MPS needs composed otherwise than the twins are. Its products and convolutions have misread
// views, so they are given contiguous tensors.
#pragma once

#include "tensor/matrix.h"
#include "tensor/torch/bridge.h"

namespace kinevox::mps {

// [..., m, k] times [..., k, n].
at::Tensor matmul(const at::Tensor& a, const at::Tensor& b);

// q [heads, queries, dim] and k, v [kv_heads, keys, dim] to [queries, heads · dim], in the type of q. `hidden`, bool
// [queries, keys], may be absent. libtorch's own would hold all the scores, 13 GB in bf16 for a clip of 720p, and round
// them to bf16; this holds a few at a time, in float32.
at::Tensor attention(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v, const at::Tensor& hidden,
                     double scale);

// The value of an int32 [1]. Reading waits for the GPU, and a decoder's layers all ask for the same few.
int read_position(const at::Tensor& position);

// The weights of a Matrix. MPS multiplies only like types, and widening or unpacking them for each token would cost
// several times the product. So the first float32 input, which speech gives, has them laid out anew for good.
class Weights {
 public:
  explicit Weights(at::Tensor dense) : dense_(std::move(dense)) {}  // [out, in]
  explicit Weights(Quantized packed) : packed_(std::move(packed)) {}

  // x [time, in] to [time, out]. `bias` has the type of x, or is absent.
  at::Tensor operator()(const at::Tensor& x, const at::Tensor& bias) const;

 private:
  void lay_out_for_floats() const;

  // One of these three holds them.
  mutable at::Tensor dense_;
  mutable Quantized packed_;
  mutable struct {
    at::Tensor codes;   // Of 4 bits, as libtorch's kernel reads them. An 8-bit code is two, in two stacked matrices.
    at::Tensor ranges;  // [groups, rows, 2]: each group's scale, and the value of its code 8.
    bool stacked = false;
  } nibbles_;
};

}  // namespace kinevox::mps
