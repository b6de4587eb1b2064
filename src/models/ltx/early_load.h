// Loads the transformer on a thread of its own, while the caller encodes the prompt. Only for libtorch, which lets two
// threads compute.
#pragma once

#include <atomic>
#include <future>
#include <memory>

#include "models/ltx/parts.h"

namespace kinevox::ltx {

class EarlyLoad {
 public:
  EarlyLoad(const PartFiles& files, const Residency& residency);
  EarlyLoad(const EarlyLoad&) = delete;
  EarlyLoad& operator=(const EarlyLoad&) = delete;

  // Stops after the block that is being loaded.
  ~EarlyLoad() { unwanted_ = true; }

  // Waits for it, once, and throws what the loading did. `progress` is called on this thread, and may throw.
  std::shared_ptr<const Transformer> take(const LoadProgress& progress);

 private:
  std::atomic<int> done_ = 0, total_ = 0;
  std::atomic<bool> unwanted_ = false;
  std::future<std::shared_ptr<const Transformer>> loaded_;  // Last, since destroying it waits for the thread.
};

}  // namespace kinevox::ltx
