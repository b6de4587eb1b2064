#include "jobs/process_tree.h"

#include <unistd.h>

#include <charconv>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace kinevox {
namespace {

namespace fs = std::filesystem;

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  std::int64_t resident_pages = 0;
};

// Nothing for one that has ended, even halfway through this. The fields are numbered in proc(5).
std::optional<Process> read_process(pid_t pid) {
  std::string text;
  std::getline(std::ifstream("/proc/" + std::to_string(pid) + "/stat"), text, '\0');
  std::istringstream fields(text.substr(text.rfind(')') + 1));  // The name before it may hold anything.
  Process process{.pid = pid};
  char state = 0;
  fields >> state >> process.parent;
  std::string skipped;
  for (int field = 5; field < 24; ++field) fields >> skipped;
  if (!(fields >> process.resident_pages) || state == 'Z') return std::nullopt;
  return process;
}

// Not every kernel lists a process's children. Asking for the session first spares a read of most of the machine's.
std::vector<Process> session_processes() {
  std::vector<Process> processes;
  const pid_t session = ::getsid(0);
  std::error_code failure;
  for (fs::directory_iterator entry("/proc", failure), end; entry != end; entry.increment(failure)) {
    const std::string name = entry->path().filename();
    pid_t pid = 0;
    std::from_chars(name.data(), name.data() + name.size(), pid);
    if (pid == 0 || ::getsid(pid) != session) continue;
    if (const auto process = read_process(pid)) processes.push_back(*process);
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
      tree.resident_bytes += process.resident_pages * ::sysconf(_SC_PAGESIZE);
      parents.push_back(process.pid);
      return true;
    });
  }
  return tree;
}

}  // namespace kinevox
