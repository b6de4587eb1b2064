#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tensor/conveyor.h"
#include "weights/weights.h"

namespace kinevox {

// Brings the weights of a BlockStack's blocks: once if they are resident, and otherwise for each turn.
class BlockStream {
 public:
  BlockStream(Weights blocks, bool pinned);

  // Calls `keep` with the place of each of the first `count` blocks. On a GPU, the next is on its way meanwhile.
  void load(int count, const std::function<void(const Weights&, int index)>& keep) const;

  // The others are added in the order of their use.
  void add(int index);

  // Starts to fetch the first blocks, unless they are on their way.
  void start();

  // Calls `use` with the place of a block. What is read from it holds until `use` returns.
  void with(int index, const std::function<void(const Weights&)>& use);

  TransferRate rate() const;

 private:
  struct Parcel {
    int number;
    std::vector<std::string> names;  // In full.
  };

  Weights blocks_;
  bool pinning_;
  std::optional<Conveyor> conveyor_;
  std::map<int, Parcel> parcels_;  // By block.
};

}  // namespace kinevox
