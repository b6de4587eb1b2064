// What Linux and macOS do differently. platform/ has a file for each, which also defines the figures of base/memory.h.
// The rest of the source keeps to what both have. A call that fails says so as a system call does, with errno set.
#pragma once

#include <poll.h>
#include <sys/stat.h>
#include <sys/types.h>

#include <cstdint>
#include <ctime>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace kinevox::platform {

// Files.

// Where programs keep a user's data, relative to the home folder.
std::filesystem::path data_folder_in_home();

// An empty file in `folder` that has no name, open to read and write. Fails on macOS and on some file systems.
Descriptor open_unnamed_file(const std::filesystem::path& folder, int mode);

// The same, in memory. Fails on macOS.
Descriptor open_memory_file();

// A path by which any of our processes can open `file` anew while it is open here, named or not. macOS has none.
std::optional<std::filesystem::path> path_to_open_file(const Descriptor& file);

// fsync(2), through the disk's own cache too. True also if the file is of a kind that cannot be synced.
bool flush_to_disk(const Descriptor& file);

timespec modification_time(const struct stat& status);

// Sockets.

// The event of poll_sockets() for a peer that has closed its side, whatever it has sent before.
extern const short kPeerClosed;

// poll(2), which may return early with no event.
void poll_sockets(std::span<pollfd> watched, int milliseconds);

// Processes.

std::filesystem::path executable_path();

// NAME=VALUE settings, up to a null pointer.
char** environment();

// dlopen(3) of libNAME at a major version. It is installed with the loaded library that holds `neighbour`.
void* open_library(std::string_view name, int version, const void* neighbour);

// From now on this process is killed when its parent ends, whatever it is doing. On Linux, the parent is the thread
// that started it.
void die_with_parent();

std::vector<pid_t> all_processes();

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  std::int64_t resident_bytes = 0;
};

// Nothing for one that has ended, even halfway through this.
std::optional<Process> describe_process(pid_t pid);

// How many cores' time a container allows, if it sets a limit.
std::optional<double> cpu_quota();

// The C library's heap.

struct Heap {
  std::int64_t used_bytes = 0;
  std::int64_t free_bytes = 0;  // Kept for reuse.
};

Heap measure_heap();

// Has it keep large blocks for reuse. Each new activation would otherwise fault in all of its pages again, which costs
// a third of a vocoder's time.
void keep_freed_memory();

// Gives what is free back to the system.
void trim_heap();

}  // namespace kinevox::platform
