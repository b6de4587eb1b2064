#include "tensor/half_twin.h"
#include "tensor/transformer.h"

namespace kinevox {

struct HalfMatrix::Impl {
  Matrix weight;
};

struct HalfMemory::Impl {
  Tensor keys, values;
  int heads;
};

HalfMatrix::HalfMatrix(const Tensor& weight, Device device) : impl_(std::make_shared<Impl>(Impl{{weight, device}})) {}

Tensor HalfMatrix::operator()(const Tensor& x, const HalfFusion& fusion) const {
  return plain_product(x, impl_->weight, fusion);
}

Tensor HalfMatrix::convolve(const Tensor& x, const Window& window, const Fusion& fusion) const {
  return conv1d(x, impl_->weight, window, fusion);
}

HalfMemory::HalfMemory(const Tensor& keys, const Tensor& values, int heads)
    : impl_(std::make_shared<Impl>(Impl{keys, values, heads})) {}

Tensor HalfMemory::operator()(const Tensor& queries) const {
  return attention(queries, impl_->keys, impl_->values, {.heads = impl_->heads});
}

}  // namespace kinevox
