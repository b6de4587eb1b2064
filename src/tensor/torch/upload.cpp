#include "tensor/upload.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>

#include <future>

#include "base/mapped_origins.h"
#include "tensor/kernels/cpu/threads.h"
#include "tensor/torch/bridge.h"
#include "tensor/torch/cuda_module.h"

namespace kinevox {
namespace {

constexpr std::int64_t kLeastStagedBytes = 1 << 20;
constexpr std::int64_t kMostSmallBytes = 1 << 20;  // libtorch's allocator has a pool apart for tensors up to this.

bool can_be_staged(const at::Tensor& x, at::Device device) {
  return x.is_cpu() && device.is_cuda() && x.is_non_overlapping_and_dense();
}

// Room for `x` on the GPU, with the same strides. The copy that fills it is added to `copies`.
at::Tensor room_for(const at::Tensor& x, at::Device gpu, std::vector<HostCopy>& copies) {
  at::Tensor room = at::empty_like(x, x.options().device(gpu));
  HostCopy copy{.to = room.data_ptr(), .from = x.const_data_ptr(), .bytes = x.numel() * x.element_size()};
  if (const std::optional<MappedOrigin> origin = origin_of(copy.from)) {
    copy.file = origin->descriptor;
    copy.offset = origin->offset;
  }
  copies.push_back(copy);
  return room;
}

// Leaves one block in the allocator's cache, from which it then cuts the room for all of them.
void reserve_for(const std::vector<Tensor>& tensors, at::Device gpu) {
  std::int64_t bytes = 0;
  for (const Tensor& tensor : tensors) {
    const at::Tensor& x = unwrap(tensor);
    const std::int64_t size = x.numel() * x.element_size();
    if (can_be_staged(x, gpu) && size > kMostSmallBytes) bytes += size;
  }
  if (bytes > 0) at::empty({bytes}, at::device(gpu).dtype(at::kByte));
}

std::future<void> start(const std::vector<HostCopy>& copies, at::Device gpu) {
  return cuda_module(gpu.index()).upload(copies, cpu::thread_count());
}

}  // namespace

at::Tensor placed_on(const at::Tensor& x, at::Device device) {
  if (!x.is_cpu()) return x.to(device);
  if (can_be_staged(x, device) && x.numel() * x.element_size() >= kLeastStagedBytes) {
    std::vector<HostCopy> copies;
    at::Tensor placed = room_for(x, device, copies);
    start(copies, device).get();
    return placed;
  }
  // Metal would wire the very pages that it copies from, so those that are only borrowed, as from a read-only mapping,
  // are first read into memory of our own.
  return (device.is_mps() && !x.storage().resizable() ? x.clone() : x).to(device);
}

struct Upload::Impl {
  std::vector<Tensor> sources, placed;
  std::future<void> arrival;
};

Upload::Upload(std::vector<Tensor> tensors, Device device, bool lasting) : impl_(std::make_unique<Impl>()) {
  impl_->sources = std::move(tensors);
  const at::Device target = to_torch(device);
  if (lasting) reserve_for(impl_->sources, target);
  std::vector<HostCopy> copies;
  for (const Tensor& source : impl_->sources) {
    const at::Tensor& x = unwrap(source);
    impl_->placed.push_back(wrap(can_be_staged(x, target) ? room_for(x, target, copies) : placed_on(x, target)));
  }
  if (!copies.empty()) impl_->arrival = start(copies, target);
}

Upload::~Upload() {
  if (impl_->arrival.valid()) impl_->arrival.wait();
}

std::vector<Tensor> Upload::wait() {
  if (impl_->arrival.valid()) impl_->arrival.get();
  impl_->sources.clear();
  return std::move(impl_->placed);
}

}  // namespace kinevox
