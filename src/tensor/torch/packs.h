// Tensors as the video kernels read them.
#pragma once

#include "tensor/kernels/cuda/video.h"
#include "tensor/torch/bridge.h"

namespace kinevox {

// Whether the kernels can take `x`, whose last axis is read in runs of `run` values. If not, an operation's twin does.
inline bool suits_packs(const at::Tensor& x, int run = cuda::kPack) {
  return x.is_cuda() && (x.scalar_type() == at::kBFloat16 || x.scalar_type() == at::kFloat) && x.numel() > 0 &&
         x.size(-1) % run == 0;
}

// The matrix `x` itself if its rows can be read in packs, and otherwise a copy.
inline at::Tensor in_packs(const at::Tensor& x) {
  const bool aligned = reinterpret_cast<std::uintptr_t>(x.const_data_ptr()) % 16 == 0;
  return aligned && x.stride(1) == 1 && x.stride(0) % cuda::kPack == 0 ? x : x.clone(at::MemoryFormat::Contiguous);
}

// Any tensor, contiguous and aligned. It may be absent.
inline at::Tensor dense_packs(const at::Tensor& x) {
  if (!x.defined()) return x;
  const bool aligned = reinterpret_cast<std::uintptr_t>(x.const_data_ptr()) % 16 == 0;
  return aligned && x.is_contiguous() ? x : x.clone(at::MemoryFormat::Contiguous);
}

inline const void* data_or_null(const at::Tensor& x) { return x.defined() ? x.const_data_ptr() : nullptr; }

// Of what in_packs() gave.
inline cuda::Tokens tokens_of(const at::Tensor& x) {
  return {.data = x.const_data_ptr(),
          .stride = x.stride(0),
          .count = x.size(0),
          .width = static_cast<int>(x.size(1)),
          .bf16 = x.scalar_type() == at::kBFloat16};
}

// Checks an argument against what an operation will read.
inline void expect(const at::Tensor& given, at::IntArrayRef shape, at::Device device, const char* name) {
  TORCH_CHECK(given.sizes() == shape && given.device() == device, name, " must be ", shape, " on ", device, ", not ",
              given.sizes(), " on ", given.device());
}

}  // namespace kinevox
