// A child process that does not outlive its owner.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/interrupt.h"

namespace kinevox {

struct ExitStatus {
  int code = 0;    // What it gave to exit(), if `signal` is 0.
  int signal = 0;  // The signal that ended it.
};

// No child starts while this is held, so a new descriptor can be marked close-on-exec before one inherits it.
std::unique_lock<std::mutex> defer_spawning();

// It leads a process group of its own, so a terminal's Ctrl-C reaches only us and one kill reaches all that it started.
// Its stdout is our stderr, so nothing that it prints can mix with our results.
class ChildProcess {
 public:
  // The child inherits the descriptor `shared` under the same number. `defaults` are NAME=VALUE settings for its
  // environment, over which our own win.
  ChildProcess(const std::filesystem::path& program, std::vector<std::string> arguments, int shared,
               std::vector<std::string> defaults = {});
  ~ChildProcess() { stop(); }

  pid_t pid() const { return pid_; }

  // Kills the group and waits for the child. A child that had already ended, or begun to, keeps its own status.
  ExitStatus stop();

 private:
  pid_t pid_ = 0;
  std::optional<ExitStatus> status_;  // Once it has been waited for.
  InterruptCleanup cleanup_{[this] { stop(); }};
};

}  // namespace kinevox
