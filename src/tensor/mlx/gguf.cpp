// The CPU widens the blocks into memory that the GPU shares.
#include "tensor/gguf.h"

#include "tensor/kernels/cpu/gguf.h"
#include "tensor/mlx/bridge.h"

namespace kinevox {

Tensor from_gguf(const GgufMatrix& matrix, DType dtype, Device device) {
  const Shape shape = matrix.blocks.shape();
  const GgufLayout* layout = shape.size() == 3 ? gguf_layout_of(shape[2]) : nullptr;
  const bool bf16 = dtype == DType::bf16;
  require(layout != nullptr && matrix.blocks.dtype() == DType::u8 && (bf16 || dtype == DType::f32),
          "cannot widen {} as GGUF's blocks", shape_text(matrix.blocks));
  const HostValues blocks = on_host(matrix.blocks);
  mx::array out = allocate(to_mlx(Shape{shape[0], shape[1] * layout->values}), to_mlx(dtype));
  cpu::widen_gguf(layout->type, blocks.data, shape[0] * shape[1], bf16, out.data<std::uint8_t>());
  return wrap(std::move(out), device);
}

}  // namespace kinevox
