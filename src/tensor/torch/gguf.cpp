#include "tensor/gguf.h"

#include "tensor/kernels/cpu/gguf.h"
#include "tensor/torch/bridge.h"
#include "tensor/torch/cuda_module.h"

namespace kinevox {

Tensor from_gguf(const GgufMatrix& matrix, DType dtype, Device device) {
  const at::Tensor& given = unwrap(matrix.blocks);
  const GgufLayout* layout = given.dim() == 3 ? gguf_layout_of(given.size(2)) : nullptr;
  const bool bf16 = dtype == DType::bf16;
  TORCH_CHECK(layout != nullptr && given.scalar_type() == at::kByte && (bf16 || dtype == DType::f32), "cannot widen ",
              given.scalar_type(), " ", given.sizes(), " as GGUF's blocks to ", to_torch(dtype));
  const at::Tensor blocks = (given.is_cuda() ? given : given.cpu()).contiguous();
  const auto* bytes = blocks.const_data_ptr<std::uint8_t>();
  const std::int64_t count = blocks.size(0) * blocks.size(1);
  const at::Tensor out = blocks.new_empty({blocks.size(0), blocks.size(1) * layout->values}, to_torch(dtype));
  if (blocks.is_cuda()) {
    cuda_module(blocks.get_device()).run(cuda::GgufArgs{layout->type, bytes, count, bf16, out.data_ptr()});
  } else {
    cpu::widen_gguf(layout->type, bytes, count, bf16, out.data_ptr());
  }
  return to_device(wrap(out), device);
}

}  // namespace kinevox
