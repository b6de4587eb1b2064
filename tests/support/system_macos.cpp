#include <libproc.h>

#include <vector>

#include "support/system.h"

namespace kinevox {

int count_descriptors(pid_t pid) {
  const int room = ::proc_pidinfo(pid, PROC_PIDLISTFDS, 0, nullptr, 0);  // That of the whole table.
  std::vector<char> listing(room);
  return ::proc_pidinfo(pid, PROC_PIDLISTFDS, 0, listing.data(), room) / PROC_PIDLISTFD_SIZE;
}

int count_threads(pid_t pid) {
  proc_taskinfo task{};
  ::proc_pidinfo(pid, PROC_PIDTASKINFO, 0, &task, sizeof task);
  return task.pti_threadnum;
}

void refuse_unnamed_files() {}  // They all do.

const bool kCanStarveOfMemory = false;

void starve_of_memory(pid_t) {}

}  // namespace kinevox
