#include "tensor/conveyor.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include <algorithm>
#include <deque>

#include "base/memory.h"
#include "request/device_traits.h"
#include "tensor/memory.h"
#include "tensor/torch/bridge.h"
#include "tensor/torch/cuda_module.h"

namespace kinevox {
namespace {

static_assert(Conveyor::kSlots == traits_of({.kind = Device::Kind::cuda}).blocks_ahead + 1);

// That of the allocator, so that libraries choose the same kernels as for resident tensors.
constexpr std::int64_t kAlignment = 512;

struct Item {
  std::int64_t offset;
  at::ScalarType type;
  Shape shape;

  at::Tensor inside(const at::Tensor& bytes) const {
    const std::int64_t length = c10::multiply_integers(shape) * static_cast<std::int64_t>(c10::elementSize(type));
    return bytes.narrow(0, offset, length).view(type).view(shape);
  }
};

struct Parcel {
  std::vector<Item> items;
  std::int64_t bytes = 0;
  std::shared_ptr<void> pinned;
};

struct Shipment {
  int parcel;
  int slot;
};

}  // namespace

struct Conveyor::Impl {
  Device gpu;
  std::vector<Parcel> parcels;
  std::size_t most_slots = kSlots;
  std::vector<at::Tensor> slots;
  std::deque<Shipment> shipments;  // The first is in use, or is the next to be.
  std::int64_t bytes_sent = 0;
  std::unique_ptr<CopyStream> stream;  // Last, so that its copies end before their memory is freed.

  void send(int parcel, int slot) {
    parcel %= static_cast<int>(parcels.size());
    stream->copy(slot, slots[slot].data_ptr(), parcels[parcel].pinned.get(), parcels[parcel].bytes);
    bytes_sent += parcels[parcel].bytes;
    shipments.push_back({parcel, slot});
  }

  // Makes `parcel` the next to arrive. It already is, except at first and after a round that was cut short.
  void turn_to(int parcel) {
    if (!shipments.empty() && shipments.front().parcel == parcel) return;
    const std::int64_t largest = std::ranges::max(parcels, {}, &Parcel::bytes).bytes;
    while (slots.size() < std::min(most_slots, parcels.size())) {
      slots.push_back(at::empty({largest}, at::device(to_torch(gpu)).dtype(at::kByte)));
    }
    shipments.clear();
    for (int slot = 0; slot < std::ssize(slots); ++slot) send(parcel + slot, slot);
  }
};

Conveyor::Conveyor(Device gpu)
    : impl_(std::make_unique<Impl>(Impl{.gpu = gpu, .stream = cuda_module(gpu.index).copy_stream(kSlots)})) {}

Conveyor::~Conveyor() = default;

bool Conveyor::add(const std::vector<Tensor>& parcel) {
  TORCH_CHECK(impl_->slots.empty(), "a parcel was added to a conveyor that runs");
  Parcel packed;
  for (const Tensor& tensor : parcel) {
    packed.items.push_back({packed.bytes, unwrap(tensor).scalar_type(), tensor.shape()});
    packed.bytes += (static_cast<std::int64_t>(unwrap(tensor).nbytes()) + kAlignment - 1) / kAlignment * kAlignment;
  }
  const auto place = [&](void* memory, std::size_t i) {
    return packed.items[i].inside(at::from_blob(memory, {packed.bytes}, at::kByte));
  };
  if (available_memory(kHost) >= packed.bytes + kHostReserveBytes) {
    packed.pinned = cuda_module(impl_->gpu.index).pinned(packed.bytes, [&](void* memory) {
      // The driver would fault pages in on one thread, so what was rounded on the GPU comes only once they are pinned.
      for (std::size_t i = 0; i < parcel.size(); ++i) {
        const at::Tensor& x = unwrap(parcel[i]);
        x.is_cpu() ? place(memory, i).copy_(x) : place(memory, i).fill_(0);
      }
    });
  }
  if (!packed.pinned) {
    impl_->most_slots = kSlots - 1;
    return false;
  }
  for (std::size_t i = 0; i < parcel.size(); ++i) {
    if (const at::Tensor& x = unwrap(parcel[i]); !x.is_cpu()) place(packed.pinned.get(), i).copy_(x);
  }
  impl_->parcels.push_back(std::move(packed));
  return true;
}

void Conveyor::start() {
  if (!impl_->parcels.empty()) impl_->turn_to(0);
}

std::vector<Tensor> Conveyor::take(int parcel) {
  const std::vector<Item>& items = impl_->parcels.at(parcel).items;
  impl_->turn_to(parcel);
  const int slot = impl_->shipments.front().slot;
  impl_->stream->await(slot);
  std::vector<Tensor> tensors;
  tensors.reserve(items.size());
  for (const Item& item : items) tensors.push_back(wrap(item.inside(impl_->slots[slot])));
  return tensors;
}

void Conveyor::give_back() {
  impl_->send(impl_->shipments.back().parcel + 1, impl_->shipments.front().slot);
  impl_->shipments.pop_front();
}

TransferRate Conveyor::rate() const { return {.bytes = impl_->bytes_sent, .seconds = impl_->stream->seconds()}; }

}  // namespace kinevox
