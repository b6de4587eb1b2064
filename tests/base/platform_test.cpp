// What each system's files must do alike.
#include "base/platform.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "base/memory.h"
#include "base/sockets.h"

namespace kinevox {
namespace {

constexpr std::int64_t kMiB = 1 << 20;

TEST(Platform, DescribesThisProcess) {
  EXPECT_THAT(platform::all_processes(), testing::Contains(::getpid()));
  const platform::Process own = platform::describe_process(::getpid()).value();
  EXPECT_EQ(own.parent, ::getppid());
  EXPECT_NEAR(own.resident_bytes, resident_bytes(), 8 * kMiB);
  EXPECT_EQ(platform::executable_path().filename(), "base-tests");
}

TEST(Platform, TheMachineHasMoreMemoryThanIsAvailable) {
  const Memory memory = measure_memory();
  EXPECT_GT(memory.available_bytes, 0);
  EXPECT_GT(memory.total_bytes, memory.available_bytes);
}

TEST(Platform, ThePeakRemembersMemoryUntilItIsReset) {
  constexpr std::int64_t kBytes = 64 * kMiB;
  const std::int64_t before = resident_bytes();
  void* block = ::mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::memset(block, 1, kBytes);
  EXPECT_NEAR(resident_bytes() - before, kBytes, 8 * kMiB);
  ::munmap(block, kBytes);
  EXPECT_GT(peak_resident_bytes(), before + kBytes / 2);
  reset_peak_resident();
  EXPECT_LT(peak_resident_bytes(), before + kBytes / 2);
}

TEST(Platform, APeersCloseIsSeenBehindBytesThatAreNot) {
  const auto [near, far] = open_socket_pair();
  std::array watched = {pollfd{.fd = near.get(), .events = platform::kPeerClosed}};
  write_all(far.get(), "unread", "the socket");
  platform::poll_sockets(watched, 0);
  EXPECT_EQ(watched[0].revents, 0);
  ::shutdown(far.get(), SHUT_WR);
  platform::poll_sockets(watched, 0);
  EXPECT_NE(watched[0].revents, 0);
}

TEST(Sockets, NoChildInheritsThemAndTheyBlockOnlyIfAsked) {
  for (const Blocking blocking : {Blocking::yes, Blocking::no}) {
    const auto [near, far] = open_socket_pair(blocking);
    const Descriptor single = open_socket(AF_INET, blocking);
    for (const int fd : {near.get(), far.get(), single.get()}) {
      EXPECT_EQ(::fcntl(fd, F_GETFD), FD_CLOEXEC);
      EXPECT_EQ((::fcntl(fd, F_GETFL) & O_NONBLOCK) == 0, blocking == Blocking::yes);
    }
  }
}

}  // namespace
}  // namespace kinevox
