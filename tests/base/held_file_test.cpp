#include "base/held_file.h"

#include <fcntl.h>
#include <gmock/gmock.h>

#include <thread>

#include "base/channel.h"
#include "base/process.h"
#include "support/scratch.h"
#include "support/system.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

bool a_child_reads(const HeldFile& file, const std::string& expected) {
  auto [near, far] = Channel::open();
  ChildProcess child("/bin/sh", {"-c", R"sh(test "$(cat "$0")" = "$1")sh", file.path(), expected}, far.descriptor());
  far = Channel(Descriptor());
  near.receive();
  const ExitStatus status = child.stop();
  return status.code == 0 && status.signal == 0;
}

TEST(HeldFile, AnotherProcessReadsItFromItsStartAndItLeavesNothing) {
  const auto test = [] {
    const ScratchFolder folder;
    {
      const HeldFile file = HeldFile::in_folder(folder.path(), "an upload");
      write_all(file.descriptor(), "held", "it");
      EXPECT_TRUE(a_child_reads(file, "held"));
      EXPECT_FALSE(a_child_reads(file, "something else"));
    }
    EXPECT_TRUE(fs::is_empty(folder.path()));
  };
  test();
  std::jthread([&] {
    refuse_unnamed_files();
    test();
  }).join();
}

TEST(HeldFile, OneInMemoryIsGoneWithItsObject) {
  fs::path path;
  {
    const HeldFile file = HeldFile::in_memory();
    write_all(file.descriptor(), "held", "it");
    EXPECT_TRUE(a_child_reads(file, "held"));
    path = file.path();
  }
  EXPECT_FALSE(fs::exists(path));
}

TEST(HeldFile, KeepsWhatAFileHeldAfterItIsReplaced) {
  const ScratchFolder folder;
  const fs::path path = folder.write("voice", "old");
  Descriptor old = open_file(path, O_RDONLY);
  fs::rename(folder.write("draft", "new"), path);
  EXPECT_EQ(read_file(path_of(old)), "old");
  EXPECT_TRUE(a_child_reads(HeldFile::hold(std::move(old)), "old"));
}

TEST(HeldFile, AMissingFolderIsNamed) {
  const ScratchFolder folder;
  EXPECT_THAT(error_from(ErrorCode::io, [&] { HeldFile::in_folder(folder.path() / "gone", "an upload"); }),
              testing::AllOf(testing::HasSubstr("store an upload in"), testing::HasSubstr("gone")));
}

}  // namespace
}  // namespace kinevox
