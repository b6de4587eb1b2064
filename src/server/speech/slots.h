// The bound on the requests that are being spoken at once. Those that wait are served in order.
#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

namespace kinevox::speech {

// Thread-safe. It must outlive its slots.
class Slots {
  struct GiveBack {
    void operator()(Slots* slots) const;
  };

 public:
  using Slot = std::unique_ptr<Slots, GiveBack>;

  explicit Slots(int count) : free_(count) {}

  // Throws `cancelled` on a stop, and `busy` after `seconds`.
  Slot take(const std::stop_token& stop, std::optional<double> seconds = std::nullopt);

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  int free_;
  std::list<std::nullptr_t> line_;
};

using Slot = Slots::Slot;

}  // namespace kinevox::speech
