#pragma once

#include <memory>
#include <string>
#include <variant>

#include "tensor/fp8.h"
#include "tensor/gguf.h"
#include "tensor/matrix.h"
#include "weights/weights.h"

namespace kinevox {

class Linear {
 public:
  struct Spec {
    int in;
    int out;
    bool bias = false;
  };

  // Tokens as they are; or, for a layer that takes_fp8(), as the operation that made them has rounded them.
  using Input = std::variant<Tensor, Fp8>;

  // A weight that has a `weight_scale` is in fp8, and stays so. So does one in GGUF's blocks.
  Linear(const Weights& w, const Spec& spec);

  // [time, in] to [time, out].
  Tensor operator()(const Tensor& x, Fusion fusion = {}) const;
  Tensor operator()(const Input& x) const;

  // Whether all that it would do with its input is to round it to fp8. A LoRA's branch reads it unrounded.
  bool takes_fp8() const;

 private:
  // The weight as a product with `x` reads it.
  Matrix matrix_for(const Tensor& x) const;

  std::variant<Matrix, Fp8, GgufMatrix> weight_;
  Tensor bias_;
  DType dtype_;
  bool multiplies_fp8_;
  std::shared_ptr<const LoraStack> loras_;  // Null for a model that takes none.
  std::string name_;
};

}  // namespace kinevox
