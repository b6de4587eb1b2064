// Sharing an accelerator with other programs, through one flock for each. docs/sharing.md has the protocol.
//
// One hold on the lock covers all that this process runs on the device. Claims are served in order, also across Kinevox
// processes, except that speech may join a hold while it lasts anyway.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "request/placement.h"

namespace kinevox {

// Other programs read all of this, so none of it may quote a prompt.
struct LeaseClaim {
  std::string job_id;
  std::string workload;  // Such as "speech", "fast_t2v" or "retake".
  std::string reason;
  bool joins = true;  // False for video: it waits for a hold of its own, which speech may then join.
};

// What the lock's file says, made printable. It is only a hint, and any part may be missing.
struct LeaseOwner {
  std::string product;
  int pid = 0;
  std::string job_id;
  std::string workload;
  std::string reason;
  std::string acquired_at_utc;
  std::string host;
};

struct LeaseWait {
  std::optional<LeaseOwner> owner;
  double seconds = 0;
  int ahead = 0;  // Kinevox's claims that are waiting too, and came earlier.
};

// One line for a person.
std::string describe(const LeaseWait& wait);

// `held` wins over `waiting` when one claim runs and another waits.
enum class LeaseState { idle, waiting, held };

std::string_view to_string(LeaseState state);

struct LeaseStatus {
  std::filesystem::path file;
  LeaseState state = LeaseState::idle;
  std::string reason;         // Of the oldest claim that runs, or else of the first in line,
  double waited_seconds = 0;  // and how long that one waited or has been waiting.
  int holders = 0;            // This process's claims.
  int waiters = 0;
  std::optional<LeaseOwner> owner;  // None while idle.
};

struct LeaseTiming {
  double gap = 0.3;         // Seconds for which the lock is left free between holds. Other programs try every 0.25.
  double longest_run = 10;  // After this long without such a gap, even speech that finds the lock free leaves one.
  double silence = 3;       // A waiter in another process that shows no life for this long is passed over.
};

// A claim's share of a hold, until it is destroyed or assigned to, on any thread. It may outlive its Leases.
class LeaseHold {
 public:
  LeaseHold() = default;  // Holds nothing.
  explicit LeaseHold(std::function<void()> release) : release_(std::move(release)) {}
  LeaseHold(LeaseHold&& other) noexcept { release_.swap(other.release_); }
  LeaseHold& operator=(LeaseHold other) noexcept {
    release_.swap(other.release_);
    return *this;
  }
  ~LeaseHold() {
    if (release_) release_();
  }

  explicit operator bool() const { return static_cast<bool>(release_); }

 private:
  std::function<void()> release_;
};

class LeaseGate;

// Thread-safe.
class Leases {
 public:
  // With `lease_file`, that is the one lock of every device, a CPU too. Throws `io` if it cannot be opened.
  explicit Leases(std::optional<std::filesystem::path> lease_file, LeaseTiming timing = {});

  // `uuid` is the GPU's. An undivided CPU with no lease_file gives an empty hold at once. `waiting` is called on this
  // thread, when a wait starts and then a few times a second. Throws `cancelled` on a stop, and `io` if the file cannot
  // be locked.
  LeaseHold acquire(Device device, const std::string& uuid, const LeaseClaim& claim, const std::stop_token& stop,
                    const std::function<void(const LeaseWait&)>& waiting);

  // Whether another process holds the device's own lock. With lease_file, no device has one.
  bool is_taken(Device device, const std::string& uuid) const;

  // Of lease_file, or of each GPU that was ever claimed. It touches no file and waits for nothing that does.
  std::vector<LeaseStatus> status() const;

 private:
  std::shared_ptr<LeaseGate> gate_for(const std::filesystem::path& file);

  std::optional<std::filesystem::path> lease_file_;
  LeaseTiming timing_;
  mutable std::mutex mutex_;
  std::map<std::filesystem::path, std::shared_ptr<LeaseGate>> gates_;
};

}  // namespace kinevox
