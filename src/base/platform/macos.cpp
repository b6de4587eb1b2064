#include <crt_externs.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <libproc.h>
#include <mach-o/dyld.h>
#include <sys/event.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <string>
#include <thread>

#include "base/platform.h"

namespace kinevox::platform {
namespace {

namespace fs = std::filesystem;

constexpr int kRecheckMilliseconds = 100;

Descriptor unsupported() {
  errno = ENOTSUP;
  return Descriptor();
}

}  // namespace

fs::path data_folder_in_home() { return "Library/Application Support"; }

Descriptor open_unnamed_file(const fs::path& /*folder*/, int /*mode*/) { return unsupported(); }

Descriptor open_memory_file() { return unsupported(); }

std::optional<fs::path> path_to_open_file(const Descriptor& /*file*/) { return std::nullopt; }

// Not every file system has F_FULLFSYNC.
bool flush_to_disk(const Descriptor& file) {
  return ::fcntl(file.get(), F_FULLFSYNC) == 0 || ::fsync(file.get()) == 0 || errno == EINVAL || errno == ENOTSUP;
}

timespec modification_time(const struct stat& status) { return status.st_mtimespec; }

const short kPeerClosed = POLLHUP;

// The kernel watches each socket for one event only. Unread bytes use that up, and a close after them is then seen only
// by the next call.
void poll_sockets(std::span<pollfd> watched, int milliseconds) {
  const auto awaits_close = [](const pollfd& one) { return one.fd >= 0 && one.events == kPeerClosed; };
  const bool is_long = milliseconds < 0 || milliseconds > kRecheckMilliseconds;
  if (is_long && std::ranges::any_of(watched, awaits_close)) milliseconds = kRecheckMilliseconds;
  ::poll(watched.data(), static_cast<nfds_t>(watched.size()), milliseconds);
}

fs::path executable_path() {
  std::uint32_t size = 0;
  ::_NSGetExecutablePath(nullptr, &size);
  std::string path(size, '\0');
  ::_NSGetExecutablePath(path.data(), &size);
  return fs::canonical(path.c_str());  // It may be a link's.
}

char** environment() { return *::_NSGetEnviron(); }

// The loader does not search Homebrew's folders.
void* open_library(std::string_view name, int version, const void* neighbour) {
  Dl_info library{};
  if (::dladdr(neighbour, &library) == 0) return nullptr;
  const fs::path file = fs::path(library.dli_fname).replace_filename(fmt::format("lib{}.{}.dylib", name, version));
  return ::dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
}

// A stopped process runs no thread. But if it leads a group, the kernel sends it SIGHUP and SIGCONT when it is
// orphaned.
void die_with_parent() {
  std::thread([parent = ::getppid()] {
    const Descriptor queue(::kqueue());
    struct kevent exit {};
    EV_SET(&exit, parent, EVFILT_PROC, EV_ADD, NOTE_EXIT, 0, nullptr);
    if (::kevent(queue.get(), &exit, 1, nullptr, 0, nullptr) != 0) return;
    while (::kevent(queue.get(), nullptr, 0, &exit, 1, nullptr) != 1) {
      if (errno != EINTR) return;
    }
    ::kill(::getpid(), SIGKILL);
  }).detach();
}

std::vector<pid_t> all_processes() {
  constexpr int kNewcomers = 64;
  std::vector<pid_t> pids(std::max(0, ::proc_listallpids(nullptr, 0)) + kNewcomers);
  pids.resize(std::max(0, ::proc_listallpids(pids.data(), static_cast<int>(pids.size() * sizeof(pid_t)))));
  std::erase(pids, 0);  // The kernel.
  return pids;
}

std::optional<Process> describe_process(pid_t pid) {
  proc_taskallinfo info{};  // A zombie has none.
  if (::proc_pidinfo(pid, PROC_PIDTASKALLINFO, 0, &info, sizeof info) != sizeof info) return std::nullopt;
  return Process{.pid = pid,
                 .parent = static_cast<pid_t>(info.pbsd.pbi_ppid),
                 .resident_bytes = static_cast<std::int64_t>(info.ptinfo.pti_resident_size)};
}

std::optional<double> cpu_quota() { return std::nullopt; }

}  // namespace kinevox::platform
