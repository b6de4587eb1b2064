#include "jobs/process_tree.h"

#include <unistd.h>

#include <vector>

#include "base/platform.h"

namespace kinevox {
namespace {

using platform::Process;

// Not every kernel lists a process's children. Asking for the session first spares a read of most of the machine's.
std::vector<Process> session_processes() {
  std::vector<Process> processes;
  const pid_t session = ::getsid(0);
  for (const pid_t pid : platform::all_processes()) {
    if (::getsid(pid) != session) continue;
    if (const auto process = platform::describe_process(pid)) processes.push_back(*process);
  }
  return processes;
}

}  // namespace

ProcessTree measure_process_tree() {
  std::vector<Process> outside = session_processes();
  ProcessTree tree;
  for (std::vector<pid_t> parents = {::getpid()}; !parents.empty();) {
    const pid_t parent = parents.back();
    parents.pop_back();
    std::erase_if(outside, [&](const Process& process) {
      if (process.pid != parent && process.parent != parent) return false;
      ++tree.processes;
      tree.resident_bytes += process.resident_bytes;
      parents.push_back(process.pid);
      return true;
    });
  }
  return tree;
}

}  // namespace kinevox
