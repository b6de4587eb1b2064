#include "weights/block_stream.h"

#include <utility>

#include "weights/in_memory.h"

namespace kinevox {

BlockStream::BlockStream(Weights blocks, bool pinned)
    : blocks_(std::move(blocks)), pinning_(pinned && blocks_.device() != kHost) {}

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
    use(place);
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
