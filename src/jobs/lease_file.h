// The lock's file, as other programs know it: an exclusive BSD flock, and a JSON record of who took it last.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/files.h"
#include "jobs/lease.h"

namespace kinevox {

// The same for all of a user's processes, whatever their KINEVOX_HOME and CUDA_VISIBLE_DEVICES.
std::filesystem::path default_lease_file(Device device, const std::string& uuid);

// This process as the owner, from now.
LeaseOwner owner_for(const LeaseClaim& claim);

// For a lock that this process does not hold. Nothing for garbage, or for a record that Kinevox has left behind.
std::optional<LeaseOwner> read_other_owner(const std::filesystem::path& file);

// Makes the file and its folders if need be.
Descriptor open_lease_file(const std::filesystem::path& file);

// Holds the lock while it lives.
class LeaseLock {
 public:
  // Nothing if another has it.
  static std::optional<LeaseLock> try_take(const std::filesystem::path& file);

  LeaseLock(LeaseLock&&) = default;
  LeaseLock& operator=(LeaseLock&&) = default;
  ~LeaseLock();

  // False once the path leads to another file or to none. The lock then keeps nobody out.
  bool is_at(const std::filesystem::path& file) const;

  // The record is a hint, so a failure to write it is ignored.
  void sign(const LeaseOwner& owner) const;

  // The file's time of change tells the next Kinevox process when a hold ended, with no change to the record.
  void mark_use() const;
  std::optional<double> seconds_since_use() const;

 private:
  explicit LeaseLock(Descriptor file) : file_(std::move(file)) {}

  Descriptor file_;
};

}  // namespace kinevox
