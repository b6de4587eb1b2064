// As much of an engine as the readers of weights call. It copies what it is lent, so that a shape which reaches past
// its memory is seen at once.
#include <algorithm>
#include <cstring>

#include "fuzz/harness.h"
#include "tensor/gguf.h"
#include "tensor/kernels/gguf_blocks.h"
#include "tensor/ops.h"

namespace kinevox {

struct Tensor::Impl {
  DType dtype;
  Shape shape;
  std::string bytes;
};

namespace {

std::int64_t width_of(DType dtype) {
  return dtype == DType::u8 ? 1 : dtype == DType::bf16 || dtype == DType::f16 ? 2 : 4;
}

// An engine works out the strides even of a tensor that has an empty axis.
std::int64_t bytes_of(DType dtype, const Shape& shape) {
  std::int64_t bytes = width_of(dtype);
  for (const std::int64_t size : shape) {
    require(size >= 0 && !__builtin_mul_overflow(bytes, std::max<std::int64_t>(size, 1), &bytes));
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : bytes;
}

}  // namespace

Shape Tensor::shape() const { return impl_->shape; }

// NOLINTNEXTLINE(performance-unnecessary-value-param): it is declared so, for the engines.
Tensor borrow(const void* data, DType dtype, const Shape& shape, std::shared_ptr<const void> /*owner*/) {
  require(reinterpret_cast<std::uintptr_t>(data) % width_of(dtype) == 0);
  const auto* bytes = static_cast<const char*>(data);
  return Tensor(std::make_shared<Tensor::Impl>(dtype, shape, std::string(bytes, bytes + bytes_of(dtype, shape))));
}

Tensor from_floats(std::span<const float> values, const Shape& shape, Device /*device*/) {
  require(std::ssize(std::as_bytes(values)) == bytes_of(DType::f32, shape));
  return borrow(values.data(), DType::f32, shape, nullptr);
}

std::vector<float> to_floats(const Tensor& x) {
  require(x.impl().dtype == DType::f32);
  std::vector<float> values(x.impl().bytes.size() / sizeof(float));
  std::ranges::copy(x.impl().bytes, reinterpret_cast<char*>(values.data()));
  return values;
}

Tensor reshape(const Tensor& x, const Shape& shape) {
  require(std::ssize(x.impl().bytes) == bytes_of(x.impl().dtype, shape));
  return Tensor(std::make_shared<Tensor::Impl>(x.impl().dtype, shape, x.impl().bytes));
}

Tensor from_gguf(const GgufMatrix& matrix, DType /*dtype*/, Device device) {
  const auto& [dtype, shape, bytes] = matrix.blocks.impl();
  const GgufLayout* layout = gguf_layout_of(shape.at(2));
  require(layout != nullptr);
  std::vector<float> values(shape[0] * shape[1] * layout->values);
  gguf::with_layout(layout->type, [blocks = reinterpret_cast<gguf::Bytes>(bytes.data()), &values]<class L>(L) {
    for (int at = 0; at < std::ssize(values); at += gguf::kRun) {
      gguf::read_run<L::kType>(blocks + at / L::kValues * L::kBytes, at % L::kValues, &values[at]);
    }
  });
  return from_floats(values, {shape[0], shape[1] * layout->values}, device);
}

}  // namespace kinevox
