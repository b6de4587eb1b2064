#include "tensor/kernels/cpu/panels.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "tensor/kernels/cpu/kernels.h"
#include "tensor/kernels/cpu/threads.h"

namespace kinevox::cpu {
namespace {

constexpr std::int64_t kWorthThreads = 1 << 16;  // Elements.

// Zeroed memory, in huge pages where the system has them: a product crosses a small page every few hundred cycles.
std::shared_ptr<std::byte> allocate(std::size_t bytes) {
  constexpr std::size_t kHugePage = 2 << 20;
  const std::size_t alignment = bytes >= kHugePage ? kHugePage : 1;
  const std::size_t length = bytes + alignment;
  void* start = ::mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  void* aligned = start;
  std::size_t space = length;
  std::align(alignment, bytes, aligned, space);
#ifdef MADV_HUGEPAGE
  ::madvise(aligned, bytes, MADV_HUGEPAGE);
#endif
  return {static_cast<std::byte*>(aligned), [start, length](std::byte*) { ::munmap(start, length); }};
}

template <class Value>
void interleave(const DenseWeights& w, int panel, Value* to) {
  const int width = std::min(kPanel, w.out - panel * kPanel);
  const Value* first = static_cast<const Value*>(w.data) + panel * kPanel * w.strides[0];
  for (int tap = 0; tap < w.taps; ++tap) {
    for (int i = 0; i < w.in; ++i, to += kPanel) {
      const Value* from = first + tap * w.strides[1] + i * w.strides[2];
      for (int lane = 0; lane < width; ++lane) to[lane] = from[lane * w.strides[0]];
    }
  }
}

int bits_of(WeightFormat format) { return format == WeightFormat::q8 ? 8 : 4; }

}  // namespace

int Panels::count() const { return (out_ + kPanel - 1) / kPanel; }

Panels::Panels(const DenseWeights& weights)
    : format_(weights.format),
      out_(weights.out),
      taps_(weights.taps),
      in_(weights.in),
      panel_bytes_((format_ == WeightFormat::bf16 ? sizeof(Bf16) : sizeof(float)) * taps_ * in_ * kPanel),
      data_(allocate(panel_bytes_ * count())) {
  parallel_for(count(), std::int64_t{out_} * taps_ * in_ > kWorthThreads, [&](int panel) {
    void* to = data_.get() + panel * panel_bytes_;
    if (format_ == WeightFormat::bf16) {
      interleave(weights, panel, static_cast<Bf16*>(to));
    } else {
      interleave(weights, panel, static_cast<float*>(to));
    }
  });
}

Panels::Panels(const PackedWeights& weights)
    : format_(weights.format),
      out_(weights.out),
      taps_(1),
      in_(weights.in),
      panel_bytes_(static_cast<std::size_t>(in_ / kQuantizationGroup) * group_bytes(bits_of(format_))),
      data_(allocate(panel_bytes_ * count())) {
  const int groups = in_ / kQuantizationGroup;
  const int words = kQuantizationGroup * bits_of(format_) / 32;
  parallel_for(count(), std::int64_t{out_} * in_ > kWorthThreads, [&](int panel) {
    for (int group = 0; group < groups; ++group) {
      auto* codes =
          reinterpret_cast<std::uint32_t*>(data_.get() + panel * panel_bytes_ + group * group_bytes(bits_of(format_)));
      auto* affine = reinterpret_cast<Bf16*>(codes + words * kPanel);
      for (int lane = 0; lane < std::min(kPanel, out_ - panel * kPanel); ++lane) {
        const std::int64_t from = std::int64_t{panel * kPanel + lane} * groups + group;
        for (int word = 0; word < words; ++word) codes[word * kPanel + lane] = weights.codes[from * words + word];
        affine[lane] = weights.scales[from];
        affine[kPanel + lane] = weights.biases[from];
      }
    }
  });
}

}  // namespace kinevox::cpu
