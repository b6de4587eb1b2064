#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <csignal>
#include <fstream>
#include <sstream>
#include <string>

#include "base/platform.h"

namespace kinevox::platform {

namespace fs = std::filesystem;

fs::path data_folder_in_home() { return ".local/share"; }

Descriptor open_unnamed_file(const fs::path& folder, int mode) {
  return Descriptor(::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
}

Descriptor open_memory_file() { return Descriptor(::memfd_create("kinevox", MFD_CLOEXEC)); }

// The id is the one that /proc knows us by, which in a container may not be getpid()'s.
std::optional<fs::path> path_to_open_file(const Descriptor& file) {
  return "/proc" / fs::read_symlink("/proc/self") / "fd" / std::to_string(file.get());
}

bool flush_to_disk(const Descriptor& file) { return ::fsync(file.get()) == 0 || errno == EINVAL; }

timespec modification_time(const struct stat& status) { return status.st_mtim; }

const short kPeerClosed = POLLRDHUP;

void poll_sockets(std::span<pollfd> watched, int milliseconds) { ::poll(watched.data(), watched.size(), milliseconds); }

fs::path executable_path() { return fs::read_symlink("/proc/self/exe"); }

char** environment() { return environ; }

void* open_library(std::string_view name, int version, const void* /*neighbour*/) {
  return ::dlopen(fmt::format("lib{}.so.{}", name, version).c_str(), RTLD_LAZY);
}

void die_with_parent() { ::prctl(PR_SET_PDEATHSIG, SIGKILL); }

std::vector<pid_t> all_processes() {
  std::vector<pid_t> pids;
  std::error_code failure;
  for (fs::directory_iterator entry("/proc", failure), end; entry != end; entry.increment(failure)) {
    const std::string name = entry->path().filename();
    pid_t pid = 0;
    std::from_chars(name.data(), name.data() + name.size(), pid);
    if (pid != 0) pids.push_back(pid);
  }
  return pids;
}

// The fields are numbered in proc(5).
std::optional<Process> describe_process(pid_t pid) {
  std::string text;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), text, '\0');
  std::istringstream fields(text.substr(text.rfind(')') + 1));  // The name before it may hold anything.
  char state = 0;
  pid_t parent = 0;
  fields >> state >> parent;
  std::string skipped;
  for (int field = 5; field < 24; ++field) fields >> skipped;
  std::int64_t pages = 0;
  if (!(fields >> pages) || state == 'Z') return std::nullopt;
  return Process{.pid = pid, .parent = parent, .resident_bytes = pages * ::sysconf(_SC_PAGESIZE)};
}

std::optional<double> cpu_quota() {
  double quota = 0;  // The file says "max" if there is none.
  double period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) return std::nullopt;
  return quota / period;
}

}  // namespace kinevox::platform
