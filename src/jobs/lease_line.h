// The order of Kinevox's waiters across processes. Each has an empty file, its ticket, in a folder beside the lock.
//
// A ticket is named for its time of arrival. Its waiter keeps an flock on it, so a killed one is known at once, and
// touches it again and again, so a stopped one is known soon. The line only gives order: if the folder cannot be
// written, the lock still keeps the holders apart.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "base/files.h"

namespace kinevox {

using Arrival = std::chrono::steady_clock::time_point;  // This clock is the same in every process.

class LeaseTicket {
 public:
  explicit LeaseTicket(std::filesystem::path path) : path_(std::move(path)) {}
  ~LeaseTicket();

  // Shows that the waiter is alive. Makes the file the first time, and again if it was deleted.
  void renew();

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

class LeaseLine {
 public:
  LeaseLine(const std::filesystem::path& lock_file, double silence_seconds);

  std::filesystem::path ticket_path(Arrival arrival) const;

  // Of the live waiters of other processes, earliest first. Deletes the tickets of dead ones.
  std::vector<Arrival> others() const;

 private:
  bool is_live(const std::filesystem::path& ticket) const;

  std::filesystem::path folder_;
  std::string suffix_;  // Of our own tickets. It is random, since processes in two containers may have the same pid.
  std::chrono::duration<double> silence_;
};

}  // namespace kinevox
