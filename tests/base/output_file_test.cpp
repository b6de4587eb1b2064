#include "base/output_file.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/platform.h"
#include "support/scratch.h"
#include "support/system.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

void on_both_kinds_of_disk(const std::function<void(const ScratchFolder&)>& test) {
  test(ScratchFolder());
  std::jthread([&] {
    SCOPED_TRACE("without unnamed files");
    refuse_unnamed_files();
    test(ScratchFolder());
  }).join();
}

std::vector<std::string> names_in(const ScratchFolder& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder.path())) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

fs::path write_whole(const fs::path& path, std::string_view content,
                     OutputFile::IfTaken if_taken = OutputFile::IfTaken::replace) {
  OutputFile file(path, if_taken);
  write_all(file.descriptor(), content, "the output");
  return file.commit();
}

TEST(OutputFile, AppearsOnlyWhenCommitted) {
  on_both_kinds_of_disk([](const ScratchFolder& folder) {
    OutputFile file(folder.path() / "out.wav");
    write_all(file.descriptor(), "new", "the output");
    EXPECT_FALSE(fs::exists(folder.path() / "out.wav"));
    EXPECT_EQ(read_file(file.commit()), "new");
    EXPECT_THAT(names_in(folder), ElementsAre("out.wav"));
  });
}

TEST(OutputFile, AnOldFileSurvivesAFailureAndPassesOnItsPermissions) {
  on_both_kinds_of_disk([](const ScratchFolder& folder) {
    const fs::path path = folder.write("out.wav", "old and long");
    fs::permissions(path, fs::perms(0600));
    write_all(OutputFile(path).descriptor(), "abandoned", "the output");
    EXPECT_EQ(read_file(path), "old and long");

    EXPECT_EQ(read_file(write_whole(path, "new")), "new");
    EXPECT_EQ(fs::status(path).permissions(), fs::perms(0600));
    EXPECT_THAT(names_in(folder), ElementsAre("out.wav"));
  });
}

TEST(OutputFile, ANumberKeepsEvenAFileThatCameDuringTheWork) {
  on_both_kinds_of_disk([](const ScratchFolder& folder) {
    OutputFile slow(folder.path() / "speech.wav", OutputFile::IfTaken::add_number);
    write_all(slow.descriptor(), "slow", "the output");
    for (const char* content : {"first", "second"}) {
      write_whole(folder.path() / "speech.wav", content, OutputFile::IfTaken::add_number);
    }
    EXPECT_EQ(slow.commit().filename(), "speech-3.wav");
    EXPECT_THAT(names_in(folder), ElementsAre("speech-2.wav", "speech-3.wav", "speech.wav"));
    EXPECT_EQ(read_file(folder.path() / "speech.wav"), "first");
    EXPECT_EQ(read_file(folder.path() / "speech-3.wav"), "slow");
  });
}

TEST(OutputFile, FollowsLinksAlsoToAFileThatIsNotThereYet) {
  const ScratchFolder folder;
  fs::create_directory(folder.path() / "real");
  fs::create_symlink("real/out.wav", folder.path() / "link.wav");
  for (const char* content : {"made", "replaced"}) {
    write_whole(folder.path() / "link.wav", content);
    EXPECT_TRUE(fs::is_symlink(folder.path() / "link.wav"));
    EXPECT_EQ(read_file(folder.path() / "real/out.wav"), content);
  }
}

TEST(OutputFile, WritesThroughAFifo) {
  const ScratchFolder folder;
  const fs::path fifo = folder.path() / "fifo";
  ASSERT_EQ(::mkfifo(fifo.c_str(), 0600), 0);
  const std::jthread writer([&] { write_whole(fifo, "streamed"); });
  EXPECT_EQ(read_file(fifo), "streamed");
  EXPECT_TRUE(fs::is_fifo(fifo));
}

TEST(OutputFile, RefusesAtOnceWhatCannotBeWritten) {
  const ScratchFolder folder;
  fs::create_symlink("loop", folder.path() / "loop");
  for (const std::string& name : std::vector<std::string>{"no/out.wav", "no/", ".", "loop", std::string(300, 'x')}) {
    EXPECT_THAT(error_from(ErrorCode::io, [&] { OutputFile(folder.path() / name); }), HasSubstr(name));
  }
  EXPECT_THAT(names_in(folder), ElementsAre("loop"));
}

TEST(OutputFileDeathTest, AKillLeavesNothing) {
  const ScratchFolder folder;
  if (!platform::open_unnamed_file(folder.path(), 0600)) GTEST_SKIP() << "This disk has no unnamed files.";
  const auto killed = [&] {
    const OutputFile file(folder.path() / "out.wav");
    write_all(file.descriptor(), "half", "the output");
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(killed(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_THAT(names_in(folder), IsEmpty());
}

TEST(OutputFileDeathTest, AnInterruptRemovesAHiddenDraft) {
  const ScratchFolder folder;
  const auto interrupted = [&] {
    exit_on_interrupt([] {});
    refuse_unnamed_files();
    const OutputFile file(folder.path() / "out.wav");
    std::fputs(names_in(folder).at(0).c_str(), stderr);
    ::kill(::getpid(), SIGTERM);
    ::pause();
  };
  EXPECT_EXIT(interrupted(), testing::ExitedWithCode(143), StartsWith(".kinevox-"));
  EXPECT_THAT(names_in(folder), IsEmpty());
}

}  // namespace
}  // namespace kinevox
