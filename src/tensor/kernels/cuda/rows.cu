// An embedding look-up that also widens to float32.
#include "tensor/kernels/cuda/common.cuh"

namespace kinevox::cuda {
namespace {

constexpr int kThreads = 256;

// The grid is [id, part of the row].
__global__ void rows_kernel(RowsArgs a) {
  let_next_start();
  wait_for_previous();
  const int column = blockIdx.y * kThreads + threadIdx.x;
  if (column >= a.width) return;
  const int id = a.ids[blockIdx.x];
  if (id < 0 || id >= a.rows) __trap();
  const size_t from = size_t(id) * a.width + column;
  a.out[size_t(blockIdx.x) * a.width + column] = a.format == WeightFormat::bf16
                                                     ? widen(static_cast<const Bf16*>(a.table)[from])
                                                     : static_cast<const float*>(a.table)[from];
}

}  // namespace

void take_rows(const RowsArgs& args, Stream stream) {
  launch(rows_kernel, dim3(args.count, divide_up(args.width, kThreads)), kThreads, 0, stream, args,
         args.count <= kMostRows ? Carveout::shared : Carveout::any);
}

}  // namespace kinevox::cuda
