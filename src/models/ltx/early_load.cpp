#include "models/ltx/early_load.h"

#include <chrono>
#include <utility>

namespace kinevox::ltx {

EarlyLoad::EarlyLoad(const PartFiles& files, const Residency& residency) {
  const auto advance = [this](int done, int total) {
    if (unwanted_) throw Error({.code = ErrorCode::cancelled});
    total_ = total;
    done_ = done;
  };
  loaded_ = std::async(std::launch::async, load_in_turn(files, residency, advance).transformer);
}

std::shared_ptr<const Transformer> EarlyLoad::take(const LoadProgress& progress) {
  constexpr std::chrono::milliseconds kInterval{50};
  int told = 0;
  for (bool over = false; !over;) {
    over = loaded_.wait_for(kInterval) == std::future_status::ready;
    if (const int done = done_; std::exchange(told, done) != done) progress(done, total_);
  }
  return loaded_.get();
}

}  // namespace kinevox::ltx
