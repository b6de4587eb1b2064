#include <fcntl.h>
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>
#include <filesystem>
#include <string>

#include "support/system.h"

namespace kinevox {
namespace {

int count(pid_t pid, const char* things) {
  const std::filesystem::directory_iterator listing("/proc/" + std::to_string(pid) + "/" + things);
  return static_cast<int>(std::distance(listing, {}));
}

}  // namespace

int count_descriptors(pid_t pid) { return count(pid, "fd"); }

int count_threads(pid_t pid) { return count(pid, "task"); }

void refuse_unnamed_files() {
  std::array<sock_filter, 6> rules = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_TMPFILE & ~O_DIRECTORY, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EOPNOTSUPP),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{.len = rules.size(), .filter = rules.data()};
  ASSERT_EQ(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

const bool kCanStarveOfMemory = true;

void starve_of_memory(pid_t pid) {
  const rlimit none{1, 1};
  ::prlimit(pid, RLIMIT_DATA, &none, nullptr);
}

}  // namespace kinevox
