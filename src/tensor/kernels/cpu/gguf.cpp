#include "tensor/kernels/cpu/gguf.h"

#include <algorithm>
#include <array>
#include <bit>

#include "tensor/kernels/cpu/threads.h"
#include "tensor/kernels/format.h"
#include "tensor/kernels/gguf_blocks.h"

namespace kinevox::cpu {
namespace {

constexpr std::int64_t kShareValues = 1 << 16;

// To the nearest, and ties to the even one. A NaN here comes from a half, so it has no low bits to carry.
Bf16 rounded(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return static_cast<Bf16>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

template <class Layout>
void widen_blocks(gguf::Bytes blocks, std::int64_t begin, std::int64_t end, bool bf16, void* out) {
  std::array<float, Layout::kValues> values;
  for (std::int64_t block = begin; block < end; ++block) {
    for (int at = 0; at < Layout::kValues; at += gguf::kRun) {
      gguf::read_run<Layout::kType>(blocks + block * Layout::kBytes, at, &values[at]);
    }
    if (bf16) {
      std::ranges::transform(values, static_cast<Bf16*>(out) + block * Layout::kValues, rounded);
    } else {
      std::ranges::copy(values, static_cast<float*>(out) + block * Layout::kValues);
    }
  }
}

}  // namespace

void widen_gguf(GgufType type, const void* blocks, std::int64_t count, bool bf16, void* out) {
  gguf::with_layout(type, [&]<class Layout>(Layout) {
    constexpr std::int64_t kStep = kShareValues / Layout::kValues;
    parallel_for((count + kStep - 1) / kStep, /*worth_threads=*/true, [&](std::int64_t share) {
      widen_blocks<Layout>(static_cast<gguf::Bytes>(blocks), share * kStep, std::min(count, (share + 1) * kStep), bf16,
                           out);
    });
  });
}

}  // namespace kinevox::cpu
