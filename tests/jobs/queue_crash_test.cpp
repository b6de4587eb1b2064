// What a queue does when its process is killed. A forked child is the server.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <random>
#include <sstream>

#include "jobs/queue_rig.h"
#include "jobs/worker_lost.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using enum JobStatus;

// The caller must have no queue open, and so no other thread.
pid_t fork_server(const std::function<void()>& serve) {
  const pid_t child = ::fork();
  if (child < 0) throw io_error("start", "a server");
  if (child > 0) return child;
  ::alarm(120);
  try {
    serve();
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    ::_exit(1);
  }
  ::_exit(0);
}

bool was_killed(pid_t child) {
  int status = 0;
  ::waitpid(child, &status, 0);
  EXPECT_TRUE(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)) << status;
  return status != 0;
}

TEST_F(QueueTest, AJobThatKeepsKillingTheServerFailsAndTheNextRuns) {
  open();
  queue->stop();
  const std::vector<std::string> ids = {submit(speech("9")), submit()};
  close();
  const Work deadly = [](const Call& call) {
    if (call.job.request == "9") ::raise(SIGKILL);
    return echo(call);
  };
  int deaths = 0;
  while (deaths < 99 && was_killed(fork_server([&] { open(deadly), ended(ids[1]), close(); }))) ++deaths;
  EXPECT_EQ(deaths, Queue::kMaxInterruptions);
  open();
  EXPECT_THAT(queue->get(ids[0]).error.value().cause, HasSubstr("The server died"));
  EXPECT_EQ(queue->get(ids[1]).status, succeeded);
}

TEST_F(QueueTest, ACancelOutlivesTheServer) {
  EXPECT_TRUE(was_killed(fork_server([&] {
    open([&](const Call& call) {
      const std::stop_callback die(call.stop, [] { ::raise(SIGKILL); });
      std::this_thread::sleep_for(std::chrono::seconds(100));
      return "{}";
    });
    ended(queue->cancel(running(submit()).id).id);
  })));
  open();
  EXPECT_EQ(queue->list({}).items.at(0).status, cancelled);
  EXPECT_EQ(runs, 0);
}

// The servers write all that a client saw to a diary, which is then held against the queue.
TEST_F(QueueTest, FiftyJobsEachEndOnceWhateverIsKilled) {
  constexpr int kJobs = 50;
  const fs::path diary = home.write("diary", "");
  const Descriptor pen = open_file(diary, O_WRONLY | O_APPEND);
  const auto tell = [&](std::string_view what, const Job& job) {
    const std::string end = fmt::format("{}@{}", to_string(job.status), job.finished_at.value_or(0));
    write_all(pen.get(), fmt::format("{} {} {} {}\n", what, job.request, job.id, end), "the diary");
  };
  const Work flaky = [&](const Call& call) {
    tell("ran", call.job);
    const int number = std::stoi(call.job.request);
    if (call.output >= 0) write_all(call.output, "file ", "the output");
    if (number % 7 == 0 && call.job.workers_lost == 0) throw WorkerLost({.cause = "It crashed."});
    if (number % 10 == 3) throw Error({.code = ErrorCode::generation_failed, .cause = "No good."});
    if (number % 10 == 4) gate.pass(call.stop);
    return echo(call);
  };
  const auto client = [&](int first) {
    for (int number = first; number < kJobs; number += 5) {
      const Job job = queue
                          ->submit({.kind = fmt::format("lane{}", number % 3),
                                    .request = std::to_string(number),
                                    .extension = number % 3 == 0 ? "" : "bin",
                                    .idempotency = Idempotency{.key = std::to_string(number)}})
                          .job;
      tell("accepted", job);
      if (number % 10 == 4) queue->cancel(job.id);
      tell("ended", ended(job.id));
    }
  };
  const auto serve = [&] {
    open(flaky);
    std::vector<std::jthread> clients(5);
    for (int i = 0; i < 5; ++i) clients[i] = std::jthread(client, i);
    clients.clear();
    close();
  };

  // A kill comes a random time after a random number of new runs, so its pace follows the machine's.
  const auto runs_so_far = [&] {
    std::istringstream lines(read_file(diary));
    int count = 0;
    for (std::string line; std::getline(lines, line);) count += line.starts_with("ran") ? 1 : 0;
    return count;
  };
  // Always the same seed, but for --gtest_shuffle, which prints its own.
  std::mt19937 random(GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 1);
  int kills = 0;
  for (bool killed = true; killed; kills += killed ? 1 : 0) {
    ASSERT_LT(kills, 500);
    const int enough = runs_so_far() + static_cast<int>(random() % 6);
    const pid_t server = fork_server(serve);
    ASSERT_TRUE(eventually([&] {
      siginfo_t exited{};
      ::waitid(P_PID, server, &exited, WEXITED | WNOHANG | WNOWAIT);
      return exited.si_pid != 0 || runs_so_far() >= enough;
    }));
    std::this_thread::sleep_for(std::chrono::microseconds(random() % (1 << random() % 17)));
    ::kill(server, SIGKILL);
    killed = was_killed(server);
    ASSERT_FALSE(HasFailure());
  }
  RecordProperty("kills", kills);
  EXPECT_GT(kills, 0);

  open();
  std::map<std::string, int> runs_of;
  std::map<std::string, bool> seen_ended;
  std::istringstream lines(read_file(diary));
  for (std::string what, number, id, end; lines >> what >> number >> id >> end;) {
    const Job job = queue->replay({.key = number}).value();
    EXPECT_EQ(id, job.id);
    if (what == "ran") {
      EXPECT_FALSE(seen_ended[id]) << "Job " << number << " ran after it had ended.";
      EXPECT_LE(++runs_of[id], job.attempts);
    } else if (what == "ended") {
      EXPECT_EQ(end, fmt::format("{}@{}", to_string(job.status), job.finished_at.value()));
      seen_ended[id] = true;
    }
  }
  const Page<Job> all = queue->list({.page = {.limit = 100}});
  ASSERT_EQ(all.items.size(), kJobs);
  int files = 0;
  for (const Job& job : all.items) {
    SCOPED_TRACE(job.request);
    const int last_digit = std::stoi(job.request) % 10;
    const JobStatus expected = last_digit == 3 ? failed : last_digit == 4 ? cancelled : succeeded;
    EXPECT_EQ(job.status, job.interruptions == Queue::kMaxInterruptions ? failed : expected);
    EXPECT_LE(job.attempts, 1 + job.interruptions + job.workers_lost);
    EXPECT_THAT(job.warnings, testing::IsEmpty());
    if (job.status != succeeded || job.extension.empty()) continue;
    EXPECT_EQ(read_file(job.file), "file " + job.request);
    ++files;
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(in_queue("results")), {}), files);
  EXPECT_TRUE(fs::is_empty(in_queue("work")));
  EXPECT_EQ(runs, 0);
}

}  // namespace
}  // namespace kinevox
