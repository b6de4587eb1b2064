#include "tensor/kernels/cuda/gguf.h"
#include "tensor/kernels/cuda/pack.cuh"
#include "tensor/kernels/gguf_blocks.h"

namespace kinevox::cuda {
namespace {

static_assert(kPack == gguf::kRun);

// A thread takes one run of values.
template <class Layout>
__global__ void gguf_kernel(GgufArgs a) {
  wait_for_previous();
  const std::int64_t first = thread_number() * kPack;
  const std::int64_t block = first / Layout::kValues;
  if (block >= a.count) return;
  Pack w;
  gguf::read_run<Layout::kType>(a.blocks + block * Layout::kBytes, static_cast<int>(first % Layout::kValues), w.v);
  if (a.bf16) {
    store(w, static_cast<Bf16*>(a.out) + first);
  } else {
    store(w, static_cast<float*>(a.out) + first);
  }
}

}  // namespace

void widen_gguf(const GgufArgs& args, Stream stream) {
  gguf::with_layout(args.type, [&](auto layout) {
    using Layout = decltype(layout);
    launch(gguf_kernel<Layout>, blocks_for(args.count * (Layout::kValues / kPack)), kPackThreads, 0, stream, args);
  });
}

}  // namespace kinevox::cuda
