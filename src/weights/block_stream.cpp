#include "weights/block_stream.h"

#include <utility>

#include "request/device_traits.h"
#include "tensor/memory.h"
#include "tensor/ops.h"
#include "weights/in_memory.h"

namespace kinevox {
namespace {

// The same place, with its tensors read from the file into memory.
Weights read_ahead(const Weights& place) {
  std::map<std::string, Tensor> tensors;
  for (const std::string& name : place.full_names()) tensors.emplace(name, compact(place.source().read(name)));
  return place.with(in_memory(place.source().file(), std::move(tensors)));
}

}  // namespace

BlockStream::BlockStream(Weights blocks, bool pinned)
    : blocks_(std::move(blocks)), pinning_(pinned && traits_of(blocks_.device()).pins_memory) {}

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
    use(fetched);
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
