// What tests need of the system that Linux and macOS do differently.
#pragma once

#include <sys/types.h>

namespace kinevox {

int count_descriptors(pid_t pid);
int count_threads(pid_t pid);

// Makes this thread's file systems refuse files with no name, as NFS and FAT do.
void refuse_unnamed_files();

// Makes a process's allocations fail from now on. Only Linux can.
extern const bool kCanStarveOfMemory;
void starve_of_memory(pid_t pid);

}  // namespace kinevox
