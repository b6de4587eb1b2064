#include "jobs/lease.h"

#include <fmt/core.h>

#include "base/error.h"
#include "jobs/lease_file.h"
#include "jobs/lease_gate.h"

namespace kinevox {

std::string describe(const LeaseWait& wait) {
  std::string line = fmt::format("Waiting {:.0f} s for the accelerator", wait.seconds);
  if (const auto& owner = wait.owner) {
    line += ", held by " + (owner->product.empty() ? "another program" : owner->product);
    if (owner->pid != 0) line += fmt::format(" (pid {})", owner->pid);
    if (!owner->workload.empty()) line += " for " + owner->workload;
  }
  if (wait.ahead > 0) line += fmt::format(", with {} ahead in line", wait.ahead);
  return line;
}

std::string_view to_string(LeaseState state) {
  return state == LeaseState::idle ? "idle" : state == LeaseState::waiting ? "waiting" : "held";
}

Leases::Leases(std::optional<std::filesystem::path> lease_file, LeaseTiming timing)
    : lease_file_(std::move(lease_file)), timing_(timing) {
  if (!lease_file_) return;
  open_lease_file(*lease_file_);
  lease_file_ = std::filesystem::absolute(*lease_file_);
  gate_for(*lease_file_);
}

LeaseHold Leases::acquire(Device device, const std::string& uuid, const LeaseClaim& claim, const std::stop_token& stop,
                          const std::function<void(const LeaseWait&)>& waiting) {
  if (!lease_file_ && device == kHost) return {};
  return gate_for(lease_file_ ? *lease_file_ : default_lease_file(device, uuid))->enter(claim, stop, waiting);
}

bool Leases::is_taken(Device device, const std::string& uuid) const {
  if (lease_file_) return false;
  const std::filesystem::path file = default_lease_file(device, uuid);
  for (const LeaseStatus& ours : status()) {
    if (ours.file == file && ours.state == LeaseState::held) return false;
  }
  try {
    return !LeaseLock::try_take(file);
  } catch (const Error&) {
    return true;  // If it is chosen all the same, acquire() says what is wrong.
  }
}

std::vector<LeaseStatus> Leases::status() const {
  const std::lock_guard lock(mutex_);
  std::vector<LeaseStatus> all;
  all.reserve(gates_.size());
  for (const auto& [file, gate] : gates_) all.push_back(gate->status());
  return all;
}

std::shared_ptr<LeaseGate> Leases::gate_for(const std::filesystem::path& file) {
  const std::lock_guard lock(mutex_);
  auto& gate = gates_[file];
  if (!gate) gate = std::make_shared<LeaseGate>(file, timing_);
  return gate;
}

}  // namespace kinevox
