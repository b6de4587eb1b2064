// The repeated blocks of a model that may not fit its device. The first stay resident. Each of the others is built
// anew whenever its turn comes, from weights that are streamed in, so a block's constructor should only bind weights.
// Where a block's weights live makes no difference to its results.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "weights/block_stream.h"

namespace kinevox {

struct Residency {
  int resident = std::numeric_limits<int>::max();  // How many blocks stay on the device.
  // On a device that pins memory, whether the others are held there and sent ahead, which takes room for
  // Conveyor::kSlots blocks. Otherwise, and for those that the system refuses to pin, they come from the file in turn.
  bool pinned = true;
};

// Called as each block has been loaded. It may throw, to cancel.
using LoadProgress = std::function<void(int done, int total)>;

template <class Block>
class BlockStack {
 public:
  // Builds a block from its own place. It is kept, so it must capture by value.
  using Make = std::function<Block(const Weights& w, int index)>;

  // Block i is at `w / i`. Destroying the stack frees all that it holds.
  BlockStack(const Weights& w, int count, const Residency& residency, Make make, const LoadProgress& progress = {})
      : count_(count), make_(std::move(make)), stream_(std::make_unique<BlockStream>(w, residency.pinned)) {
    const int resident = std::clamp(residency.resident, 0, count);
    resident_.reserve(resident);
    stream_->load(resident, [&](const Weights& place, int index) {
      resident_.push_back(make_(place, index));
      if (progress) progress(index + 1, count);
    });
    for (int index = resident; index < count; ++index) {
      stream_->add(index);
      if (progress) progress(index + 1, count);
    }
  }

  int size() const { return count_; }

  // Calls visit(block, index) for each block in order. Nothing of a block may be kept after its visit.
  template <class Visit>
  void for_each(const Visit& visit) const {
    stream_->start();
    int index = 0;
    for (const Block& block : resident_) visit(block, index++);
    for (; index < count_; ++index) {
      stream_->with(index, [&](const Weights& w) { visit(make_(w, index), index); });
    }
  }

  // Of the blocks that were streamed from pinned memory so far. This waits for them.
  TransferRate streaming_rate() const { return stream_->rate(); }

 private:
  int count_;
  Make make_;
  std::vector<Block> resident_;
  std::unique_ptr<BlockStream> stream_;
};

}  // namespace kinevox
