#include "base/process.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>

#include "base/channel.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

// A shell that runs `script` with one end of a channel as the descriptor $1.
struct Shell {
  explicit Shell(const std::string& script) : Shell(script, Channel::open()) {}

  Shell(const std::string& script, std::pair<Channel, Channel> ends)
      : channel(std::move(ends.first)),
        process("/bin/bash", {"-c", script, "bash", std::to_string(ends.second.descriptor())},
                ends.second.descriptor()) {}

  // Waits for the script to write a byte.
  void wait_until_ready() const {
    char byte = 0;
    ASSERT_EQ(::read(channel.descriptor(), &byte, 1), 1);
  }

  ExitStatus wait_for_exit() {
    EXPECT_FALSE(channel.receive());
    return process.stop();
  }

  Channel channel;
  ChildProcess process;
};

TEST(ChildProcess, KeepsTheStatusOfAChildThatEndedByItself) {
  Shell exits("exit 3");
  EXPECT_EQ(exits.wait_for_exit().code, 3);
  EXPECT_EQ(exits.process.stop().code, 3);
  EXPECT_EQ(Shell("kill -USR1 $$").wait_for_exit().signal, SIGUSR1);
}

TEST(ChildProcess, StoppingEndsAllThatItStarted) {
  Shell shell("sleep 600 & echo >&$1; wait");
  shell.wait_until_ready();
  EXPECT_EQ(shell.process.stop().signal, SIGKILL);
  EXPECT_FALSE(shell.channel.receive());  // It would wait as long as `sleep` held the channel open.
}

TEST(ChildProcess, PrintsToOurStderrAndNeverToOurStdout) {
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  Shell("echo chatter").wait_for_exit();
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "chatter\n");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
}

TEST(ChildProcess, AMissingProgramIsAnError) {
  EXPECT_THAT(error_from(ErrorCode::io, [] { ChildProcess("/no/such/program", {}, STDERR_FILENO); }),
              testing::HasSubstr("/no/such/program"));
}

TEST(InterruptDeathTest, RunsTheLiveCleanupsAndThenReports) {
  const auto interrupted = [] {
    exit_on_interrupt([] { std::fputs("report", stderr); });
    const InterruptCleanup live([] { std::fputs("live ", stderr); });
    {
      const InterruptCleanup ended([] { std::fputs("ended ", stderr); });
    }
    ::kill(::getpid(), SIGINT);
    ::pause();
  };
  EXPECT_EXIT(interrupted(), testing::ExitedWithCode(130), "^live report$");
}

}  // namespace
}  // namespace kinevox
