// The layout in which the CPU kernels read weights. Outputs are taken sixteen at a time, as a panel, and interleaved:
// one vector load then serves sixteen outputs, no sum runs across a vector, and a whole matrix is one forward read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "tensor/kernels/format.h"

namespace kinevox::cpu {

// An element at [out][tap][in] is data[out * strides[0] + tap * strides[1] + in * strides[2]].
struct DenseWeights {
  const void* data;
  WeightFormat format;
  int out, taps, in;
  std::int64_t strides[3];
};

// Row-major, as `Quantized` describes it.
struct PackedWeights {
  std::uint32_t* codes;
  Bf16* scales;
  Bf16* biases;
  WeightFormat format;
  int out, in;
};

class Panels {
 public:
  // A panel is [taps][in][16].
  explicit Panels(const DenseWeights& weights);

  // A panel holds, for each group of inputs: the code words [words][16], then 16 scales and 16 biases.
  explicit Panels(const PackedWeights& weights);

  WeightFormat format() const { return format_; }
  int out() const { return out_; }
  int taps() const { return taps_; }
  int in() const { return in_; }
  int count() const;
  std::size_t panel_bytes() const { return panel_bytes_; }
  const std::byte* data() const { return data_.get(); }

 private:
  WeightFormat format_;
  int out_, taps_, in_;
  std::size_t panel_bytes_;
  std::shared_ptr<std::byte> data_;
};

}  // namespace kinevox::cpu
