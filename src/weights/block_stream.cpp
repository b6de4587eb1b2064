#include "weights/block_stream.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "request/device_traits.h"
#include "tensor/memory.h"
#include "tensor/ops.h"
#include "tensor/upload.h"
#include "weights/in_memory.h"

namespace kinevox {
namespace {

// The same place, with its tensors read from the file into memory.
Weights read_ahead(const Weights& place) {
  std::map<std::string, Tensor> tensors;
  for (const std::string& name : place.full_names()) tensors.emplace(name, compact(place.source().read(name)));
  return place.with(in_memory(place.source().file(), std::move(tensors)));
}

// A block on its way from the file to a GPU, all at once.
class Delivery {
 public:
  Delivery(Weights place, bool resident) : place_(std::move(place)) {
    std::vector<Tensor> sent;
    for (const std::string& name : place_.full_names()) {
      Tensor tensor = place_.source().read(name);
      if (tensor.dtype() == DType::f32 || tensor.dtype() == DType::f16) {
        tensors_.emplace(name, std::move(tensor));  // Its layer converts it first, so the GPU need not hold both.
      } else {
        names_.push_back(name);
        sent.push_back(std::move(tensor));
      }
    }
    upload_.emplace(std::move(sent), place_.device(), /*lasting=*/resident);
  }

  // The same place, with its tensors there.
  Weights wait() {
    std::vector<Tensor> arrived = upload_.value().wait();
    for (std::size_t i = 0; i < arrived.size(); ++i) tensors_.emplace(names_[i], std::move(arrived[i]));
    return place_.with(in_memory(place_.source().file(), std::move(tensors_)));
  }

 private:
  Weights place_;
  std::map<std::string, Tensor> tensors_;
  std::vector<std::string> names_;  // Of those that were sent.
  std::optional<Upload> upload_;
};

}  // namespace

BlockStream::BlockStream(Weights blocks, bool pinned)
    : blocks_(std::move(blocks)), pinning_(pinned && traits_of(blocks_.device()).pins_memory) {}

void BlockStream::load(int count, const std::function<void(const Weights&, int)>& keep) const {
  if (traits_of(blocks_.device()).unified_memory) {
    for (int index = 0; index < count; ++index) keep(blocks_ / index, index);
    return;
  }
  std::deque<Delivery> deliveries;
  for (int index = 0, sent = 0; index < count; ++index) {
    while (sent < std::min(index + 2, count)) deliveries.emplace_back(blocks_ / sent++, /*resident=*/true);
    keep(deliveries.front().wait(), index);
    deliveries.pop_front();
  }
}

void BlockStream::add(int index) {
  if (!pinning_) return;
  Parcel parcel{.number = static_cast<int>(parcels_.size()), .names = (blocks_ / index).full_names()};
  std::vector<Tensor> tensors;
  tensors.reserve(parcel.names.size());
  for (const std::string& name : parcel.names) tensors.push_back(blocks_.source().read(name));
  if (!conveyor_) conveyor_.emplace(blocks_.device());
  pinning_ = conveyor_->add(tensors);
  if (pinning_) parcels_.emplace(index, std::move(parcel));
}

void BlockStream::start() {
  if (conveyor_) conveyor_->start();
}

void BlockStream::with(int index, const std::function<void(const Weights&)>& use) {
  const Weights place = blocks_ / index;
  const auto parcel = parcels_.find(index);
  if (!conveyor_ || parcel == parcels_.end()) {
    // The device is still at work on the block before. Waiting for it keeps a lazy engine from holding them all.
    const DeviceTraits traits = traits_of(place.device());
    const Weights fetched = traits.blocks_ahead > 0 && !traits.pins_memory ? read_ahead(place) : place;
    synchronize(place.device());
    use(traits.unified_memory ? fetched : Delivery(place, /*resident=*/false).wait());
    return;
  }
  const std::vector<Tensor> arrived = conveyor_->take(parcel->second.number);
  std::map<std::string, Tensor> tensors;
  for (std::size_t i = 0; i < arrived.size(); ++i) tensors.emplace(parcel->second.names[i], arrived[i]);
  use(place.with(in_memory(place.source().file(), std::move(tensors))));
  conveyor_->give_back();
}

TransferRate BlockStream::rate() const { return conveyor_ ? conveyor_->rate() : TransferRate{}; }

}  // namespace kinevox
