// One accelerator's lock as this process uses it: which claims share the hold, which wait, and who goes next.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <list>

#include "jobs/lease.h"
#include "jobs/lease_file.h"
#include "jobs/lease_line.h"

namespace kinevox {

class LeaseGate : public std::enable_shared_from_this<LeaseGate> {
 public:
  LeaseGate(std::filesystem::path file, LeaseTiming timing);

  LeaseHold enter(const LeaseClaim& claim, const std::stop_token& stop,
                  const std::function<void(const LeaseWait&)>& waiting);

  LeaseStatus status() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    LeaseClaim claim;
    Arrival arrival;
    bool has_waited = false;
    double waited_seconds = 0;
    Clock::time_point admitted;
  };
  using Place = std::list<Entry>::iterator;

  void wait_for_turn(Place place, std::unique_lock<std::mutex>& lock, const std::stop_token& stop,
                     const std::function<void(const LeaseWait&)>& waiting);
  int count_ahead(Place place, const std::vector<Arrival>& others);
  bool try_take(const Entry& entry);
  bool try_join(const Entry& entry, const std::vector<Arrival>& others);
  void sign();
  void leave(Place place);
  void announce();  // Wakes the waiters, and publishes.
  void publish();   // For status().

  const std::filesystem::path file_;
  const LeaseTiming timing_;
  const LeaseLine line_;

  std::mutex mutex_;  // Held while files are used.
  std::condition_variable_any changed_;
  std::uint64_t changes_ = 0;
  std::list<Entry> waiters_;  // In order of arrival.
  std::list<Entry> holders_;  // Empty exactly when lock_ is.
  std::optional<LeaseLock> lock_;
  std::optional<LeaseOwner> owner_;
  Clock::time_point gap_end_;    // Of the gap after the last hold.
  Clock::time_point run_start_;  // When the lock was first taken after a whole gap.

  mutable std::mutex status_mutex_;
  LeaseStatus status_;
};

}  // namespace kinevox
