#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "tensor/tensor.h"

namespace kinevox {

struct TransferRate {
  std::int64_t bytes = 0;
  double seconds = 0;
};

// Carries parcels of tensors from pinned host memory to a GPU, in a cycle, on a stream of its own. While one is in use,
// the next two are on their way, and after the last comes the first again. The GPU holds kSlots of them.
class Conveyor {
 public:
  static constexpr int kSlots = 3;

  explicit Conveyor(Device gpu);
  ~Conveyor();

  // Copies host tensors into pinned memory as the next parcel, or returns false if the system will pin no more. After
  // a refusal it does with one slot fewer, which leaves the GPU room for the parcels that must come another way.
  [[nodiscard]] bool add(const std::vector<Tensor>& parcel);

  // Sends the first parcels on their way. Nothing is added after this.
  void start();

  // A parcel's tensors on the GPU. They hold for the operations issued before give_back() or the next take().
  std::vector<Tensor> take(int parcel);
  void give_back();

  // All that was sent, over the time from the start of the first copy to the end of the last, waits included.
  TransferRate rate() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kinevox
