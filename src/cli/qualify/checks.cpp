#include "cli/qualify/checks.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "base/error.h"
#include "cli/qualify/wait.h"
#include "jobs/lease_file.h"

namespace kinevox {
namespace {

constexpr double kExitSeconds = 5;  // After the unload, which has already waited for the worker itself.

Check check_agreement(const char* name, const Witnesses& witnesses, std::string (*part)(const ClipSize&)) {
  std::set<std::string> answers;
  std::vector<std::string> statements;
  for (const auto& [who, size] : witnesses) {
    answers.insert(part(size));
    statements.push_back(fmt::format("{} {}", who, part(size)));
  }
  const bool agree = answers.size() == 1;
  return {name, agree, fmt::format("They {}: {}.", agree ? "agree" : "differ", fmt::join(statements, ", "))};
}

// Only ESRCH will do: macOS answers EPERM for a group whose members have yet to be reaped.
bool is_gone(pid_t worker) {
  return std::ranges::all_of(std::array{worker, -worker},
                             [](pid_t id) { return ::kill(id, 0) != 0 && errno == ESRCH; });
}

std::string describe_holder(const std::filesystem::path& file, pid_t server) {
  const std::optional<LeaseOwner> owner = read_other_owner(file);
  if (!owner || owner->pid == server) return "the server, or by a program that leaves no record";
  return (owner->product.empty() ? "another program" : owner->product) +
         (owner->pid == 0 ? "" : fmt::format(" (pid {})", owner->pid));
}

}  // namespace

Check check_size(const Witnesses& witnesses) {
  return check_agreement("size", witnesses, [](const ClipSize& size) {
    return fmt::format("{}x{}", size.picture.width, size.picture.height);
  });
}

Check check_frames(const Witnesses& witnesses) {
  return check_agreement("frames", witnesses, [](const ClipSize& size) { return std::to_string(size.frames); });
}

Check check_workers_gone(const std::set<pid_t>& workers) {
  constexpr const char* kName = "worker_gone";
  if (workers.empty()) return {kName, false, "The server showed no worker, so there is no exit to confirm."};
  std::set<pid_t> left = workers;
  const auto all_gone = [&] {
    std::erase_if(left, is_gone);
    return left.empty();
  };
  if (wait_until(all_gone, kExitSeconds)) {
    return {kName, true, fmt::format("Nothing is left of the process group {}.", fmt::join(workers, " or "))};
  }
  return {kName, false,
          fmt::format("The process group {} is still there, {} s after the unload.", fmt::join(left, " and "),
                      kExitSeconds)};
}

Check check_leases_free(const std::set<std::filesystem::path>& files, pid_t server) {
  Check check{"lease_free", true, files.empty() ? "The run took no lease." : ""};
  for (const std::filesystem::path& file : files) {
    try {
      if (!LeaseLock::try_take(file)) {
        return {check.name, false, fmt::format("{} is held by {}.", file.string(), describe_holder(file, server))};
      }
    } catch (const Error& error) {
      return {check.name, false, error.details().cause};
    }
    check.detail += fmt::format("{}{} is free.", check.detail.empty() ? "" : " ", file.string());
  }
  return check;
}

}  // namespace kinevox
