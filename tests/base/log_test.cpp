// The log is on for good once started, so each test runs in a child process.
#include "base/log.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>
#include <limits>

#include "base/files.h"
#include "base/utc.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;

class LogDeathTest : public testing::Test {
 protected:
  // Gives what `child` leaves in a file that starts as its stderr. It must exit with 0.
  std::string stderr_of(const std::function<void()>& child) const {
    const Descriptor output = open_file(file, O_WRONLY | O_CREAT);
    const auto run = [&] {
      ::alarm(60);
      ::dup2(output.get(), STDERR_FILENO);
      child();
      flush_log();
      ::_exit(0);
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
    return read_file(file);
  }

  ScratchFolder folder;
  std::filesystem::path file = folder.path() / "log";
};

TEST(Utc, IsIso8601ToTheMillisecond) {
  EXPECT_EQ(format_utc(0), "1970-01-01T00:00:00.000Z");
  EXPECT_EQ(format_utc(951868799.25), "2000-02-29T23:59:59.250Z");
  EXPECT_EQ(format_utc(951868799.9999), "2000-03-01T00:00:00.000Z");
}

TEST_F(LogDeathTest, IsSilentUntilStartedAndThenWritesALineOfJson) {
  EXPECT_THAT(stderr_of([] {
                log_event("early");
                start_log();
                log_event("late", {{"a", "text"}, {"b", 7}, {"c", 0.5}, {"d", true}});
              }),
              MatchesRegex(R"(\{"time":"[-0-9T:.]{23}Z","event":"late","a":"text","b":7,"c":0.5,"d":true\})"
                           "\n"));
}

TEST_F(LogDeathTest, NoTextCanForgeALineOrDriveATerminal) {
  const std::string log = stderr_of([] {
    start_log();
    log_event("e", {{"a", "\"}\n{\"event\":\"x\"}\r\x1b[2J\xe2\x80\xa8\xff{}%s"},
                    {"b", std::string(1 << 20, 'x')},
                    {"c", std::numeric_limits<double>::infinity()}});
  });
  EXPECT_THAT(log, HasSubstr(R"("a":"\"}\n{\"event\":\"x\"}\r\u001b[2J\u2028\ufffd{}%s")"));
  EXPECT_THAT(log, HasSubstr(R"("b":")" + std::string(1024, 'x') + R"(","c":null})"));
  EXPECT_EQ(log.find('\n'), log.size() - 1);
}

TEST_F(LogDeathTest, AFileOpenedLaterDoesNotTakeThePlaceOfAClosedStderr) {
  EXPECT_EQ(stderr_of([&] {
              ::close(STDERR_FILENO);
              start_log();
              const Descriptor database = open_file(file, O_WRONLY);
              log_event("e");
              flush_log();
            }),
            "");
}

TEST_F(LogDeathTest, AReaderThatHasLeftOrStoppedHoldsUpNobody) {
  for (const bool has_left : {true, false}) {
    EXPECT_EQ(stderr_of([&] {
                int ends[2];
                if (::pipe(ends) != 0) std::abort();
                if (has_left) ::close(ends[0]);
                ::dup2(ends[1], STDERR_FILENO);
                start_log();
                for (int i = 0; i < 3000; ++i) log_event("e", {{"a", std::string(100, 'x')}});
              }),
              "");
  }
}

TEST_F(LogDeathTest, GoesOnFromANewLineAfterAFullDisk) {
  EXPECT_THAT(stderr_of([] {
                rlimit limit{};
                ::getrlimit(RLIMIT_FSIZE, &limit);
                const rlimit small{.rlim_cur = 6, .rlim_max = limit.rlim_max};
                ::setrlimit(RLIMIT_FSIZE, &small);
                start_log();
                log_event("torn");
                log_event("lost");
                flush_log();
                ::setrlimit(RLIMIT_FSIZE, &limit);
                log_event("whole");
              }),
              MatchesRegex("\\{\"time\n\\{\"time\":\"[^\"]*\",\"event\":\"whole\"\\}\n"));
}

}  // namespace
}  // namespace kinevox
