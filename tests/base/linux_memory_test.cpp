#include "base/platform/linux_memory.h"

#include <gtest/gtest.h>

#include "support/scratch.h"

namespace kinevox {
namespace {

TEST(Machine, MemoryIsTheLeastThatTheMachineAndItsControlGroupsAllow) {
  const ScratchFolder root;
  root.write("proc/meminfo", "MemTotal:  16000 kB\nMemFree:  100 kB\nMemAvailable:  12000 kB\n");
  const auto measured = [&] {
    const Memory memory = platform::measure_memory_under(root.path());
    return std::pair<int, int>(memory.total_bytes, memory.available_bytes);
  };
  EXPECT_EQ(measured(), std::pair(16000 * 1024, 12000 * 1024));

  root.write("proc/self/cgroup", "0::/outer/inner\n");
  root.write("sys/fs/cgroup/outer/inner/memory.max", "max\n");
  root.write("sys/fs/cgroup/outer/memory.max", "4000\n");
  root.write("sys/fs/cgroup/outer/memory.current", "3500\n");
  root.write("sys/fs/cgroup/outer/memory.stat", "anon 500\ninactive_file 2000\nactive_file 1000\n");
  EXPECT_EQ(measured(), std::pair(4000, 3500));

  root.write("proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/abc\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n");
  root.write("sys/fs/cgroup/memory/memory.usage_in_bytes", "900\n");
  root.write("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 400\n");
  EXPECT_EQ(measured(), std::pair(2000, 1500));
}

}  // namespace
}  // namespace kinevox
