#include "jobs/lease.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include "base/environment.h"
#include "base/files.h"
#include "base/process.h"
#include "base/sockets.h"
#include "jobs/lease_file.h"
#include "jobs/wait_until.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

LeaseClaim video(const std::string& id) { return {.job_id = id, .workload = "fast_t2v", .reason = id, .joins = false}; }
LeaseClaim speech(const std::string& id) { return {.job_id = id, .workload = "speech", .reason = id}; }

fs::path other_program() { return executable_folder() / "lease_peer.py"; }
fs::path other_kinevox() { return executable_folder() / "lease-peer"; }

// Another process that wants the lock.
class Peer {
 public:
  Peer(const fs::path& program, const fs::path& file) {
    auto [ours, theirs] = open_socket_pair();
    socket_ = std::move(ours);
    const timeval patience{.tv_sec = 60};
    ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    process_.emplace(program, std::vector{std::to_string(theirs.get()), file.string()}, theirs.get());
    pid_ = std::stoi(hear());
  }

  int pid() const { return pid_; }
  void let_go() { write_all(socket_.get(), "x", "the peer"); }
  void kill() { process_->stop(); }

  std::string hear() {
    std::string line;
    for (char c = 0; ::read(socket_.get(), &c, 1) == 1 && c != '\n';) line += c;
    return line;
  }

 private:
  Descriptor socket_;
  std::optional<ChildProcess> process_;
  int pid_ = 0;
};

// A claim that has to wait, on a thread of its own. It is in line when the constructor returns.
class Waiter {
 public:
  Waiter(Leases& leases, const LeaseClaim& claim) {
    std::packaged_task task([this, &leases, claim](const std::stop_token& stop) {
      return leases.acquire(kHost, "", claim, stop, [this](const LeaseWait& wait) {
        const std::lock_guard lock(mutex_);
        waits_.push_back(wait);
      });
    });
    hold_ = task.get_future();
    thread_ = std::jthread(std::move(task));
    expect_still_waiting();
  }

  // Gives its next report.
  LeaseWait expect_still_waiting() {
    const std::size_t seen = waits().size();
    EXPECT_TRUE(wait_until([&] { return waits().size() > seen; }));
    return waits().at(seen);
  }

  // Throws `cancelled` if its turn does not come.
  LeaseHold hold() {
    if (hold_.wait_for(std::chrono::seconds(60)) != std::future_status::ready) cancel();
    return hold_.get();
  }

  void cancel() { thread_.request_stop(); }

 private:
  std::vector<LeaseWait> waits() {
    const std::lock_guard lock(mutex_);
    return waits_;
  }

  std::mutex mutex_;
  std::vector<LeaseWait> waits_;
  std::future<LeaseHold> hold_;
  std::jthread thread_;
};

class Lease : public testing::Test {
 protected:
  static LeaseHold take_at_once(Leases& from, const LeaseClaim& claim) {
    return from.acquire(kHost, "", claim, {}, [](const LeaseWait&) { throw std::logic_error("It had to wait."); });
  }
  LeaseHold take_at_once(const LeaseClaim& claim) { return take_at_once(leases, claim); }

  // As flock(1) does, with no record. Empty if another has the lock.
  Descriptor plain_lock() const {
    Descriptor opened = open_file(file, O_RDWR);
    return ::flock(opened.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(opened) : Descriptor();
  }

  ScratchFolder folder;
  fs::path file = folder.path() / "new folder/local-metal.lock";
  Leases leases{file, {.gap = 0.01, .silence = 3600}};
};

TEST_F(Lease, ACpuNeedsNoneUnlessAFileIsNamed) {
  Leases none(std::nullopt);
  EXPECT_FALSE(take_at_once(none, video("a")));
  EXPECT_TRUE(none.status().empty());
  EXPECT_TRUE(take_at_once(video("a")));
}

TEST_F(Lease, EachGpuHasItsOwnFileWhateverItsNumber) {
  const Device first{.kind = Device::Kind::cuda};
  const Device second{.kind = Device::Kind::cuda, .index = 1};
  EXPECT_EQ(default_lease_file(first, "GPU-1a"), default_lease_file(second, "GPU-1a"));
  EXPECT_TRUE(default_lease_file(first, "GPU-1a").string().ends_with("/.local/state/kinevox/GPU-1a.lock"));
  EXPECT_EQ(default_lease_file(second, "").filename(), "cuda-1.lock");
}

TEST_F(Lease, AFileThatCannotBeUsedIsRefusedAtTheStart) {
  for (const fs::path& bad : {folder.path(), file / "under a file", fs::path("/dev/null"), fs::path()}) {
    EXPECT_THAT(error_from(ErrorCode::io, [&] { const Leases refused(bad); }), HasSubstr("--lease-file")) << bad;
  }
}

TEST_F(Lease, WritesTheRecordThatOtherProgramsReadAndLeavesIt) {
  folder.write(file, std::string(5000, 'x'));
  LeaseHold hold = take_at_once(speech("job-1"));
  const std::string record = read_file(file);
  EXPECT_THAT(record, AllOf(HasSubstr(R"("schema":"ltx.local-metal-lock.v1")"), HasSubstr(R"("product":"kinevox")"),
                            HasSubstr(R"("pid":)" + std::to_string(::getpid())), HasSubstr(R"("ppid":)"),
                            HasSubstr(R"("job_id":"job-1")"), HasSubstr(R"("workload":"speech")"),
                            HasSubstr(R"("reason":"job-1")"), HasSubstr(R"("acquired_at_utc":"2)"),
                            HasSubstr(R"("host":)"), testing::EndsWith("}\n")));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_FALSE(plain_lock());
  hold = {};
  EXPECT_TRUE(plain_lock());
  EXPECT_EQ(read_file(file), record);
}

TEST_F(Lease, WaitsForAnotherProgramAndShowsIt) {
  Peer peer(other_program(), file);
  ASSERT_EQ(peer.hear(), "held");
  Waiter waiter(leases, speech("ours"));
  EXPECT_THAT(describe(waiter.expect_still_waiting()),
              HasSubstr("held by Other App (pid " + std::to_string(peer.pid()) + ") for retake"));
  const LeaseStatus status = leases.status().at(0);
  EXPECT_EQ(status.state, LeaseState::waiting);
  EXPECT_EQ(status.owner.value().pid, peer.pid());
  EXPECT_GT(status.waited_seconds, 0);
  peer.let_go();
  LeaseHold hold = waiter.hold();
  EXPECT_EQ(leases.status().at(0).state, LeaseState::held);
  EXPECT_EQ(leases.status().at(0).owner.value().job_id, "ours");
  hold = {};
  EXPECT_EQ(leases.status().at(0).state, LeaseState::idle);
}

TEST_F(Lease, AnotherProgramGetsItsTurnBetweenOurJobs) {
  Leases slow(file, {.gap = 3600});  // So the test does not depend on how soon the script is scheduled.
  LeaseHold first = take_at_once(slow, video("first"));
  Waiter second(slow, video("second"));
  Peer peer(other_program(), file);
  ASSERT_EQ(peer.hear(), "waiting");
  first = {};
  EXPECT_EQ(peer.hear(), "held");
  second.expect_still_waiting();
}

TEST_F(Lease, SpeechSkipsTheGapButNotForEver) {
  Leases prompt(file, {.gap = 3600, .longest_run = 3600});
  take_at_once(prompt, speech("a"));
  EXPECT_TRUE(take_at_once(prompt, speech("b")));
  Leases polite(file, {.gap = 3600, .longest_run = 0});
  take_at_once(polite, speech("a"));
  const Waiter waiter(polite, speech("b"));
  EXPECT_TRUE(plain_lock());
}

TEST_F(Lease, AHolderThatIsKilledReleasesIt) {
  for (const fs::path& program : {other_kinevox(), other_program()}) {
    Peer peer(program, file);
    while (peer.hear() == "waiting") {
    }
    Waiter waiter(leases, video("ours"));
    EXPECT_EQ(waiter.expect_still_waiting().owner.value().pid, peer.pid());
    peer.kill();
    EXPECT_TRUE(waiter.hold());
  }
}

TEST_F(Lease, OurChildDoesNotKeepIt) {
  LeaseHold hold = take_at_once(video("ours"));
  Peer child(other_program(), folder.path() / "unrelated.lock");
  hold = {};
  EXPECT_TRUE(plain_lock());
}

TEST_F(Lease, OneHoldCoversAllThatRunAndNamesTheOldest) {
  LeaseHold clip = take_at_once(video("clip"));
  LeaseHold voice = take_at_once(speech("voice"));
  EXPECT_EQ(leases.status().at(0).holders, 2);
  EXPECT_THAT(read_file(file), HasSubstr("clip"));
  clip = {};
  EXPECT_FALSE(plain_lock());
  EXPECT_THAT(read_file(file), HasSubstr("voice"));
  voice = {};
  EXPECT_TRUE(plain_lock());
}

TEST_F(Lease, OverlappingSpeechCannotStarveAVideo) {
  LeaseHold early = take_at_once(speech("early"));
  Waiter clip(leases, video("clip"));
  LeaseHold joined = take_at_once(speech("joined"));
  early = {};
  Waiter late(leases, speech("late"));
  joined = {};
  const LeaseHold clips = clip.hold();
  const LeaseHold lates = late.hold();
  EXPECT_EQ(leases.status().at(0).reason, "clip");
}

TEST_F(Lease, WaitersAreServedInOrderAcrossProcessesAndMayCancel) {
  LeaseHold hold = take_at_once(video("holder"));
  Waiter first(leases, video("first"));
  Waiter cancelled(leases, video("cancelled"));
  Peer second(other_kinevox(), file);
  ASSERT_EQ(second.hear(), "waiting");
  Waiter third(leases, video("third"));
  EXPECT_EQ(third.expect_still_waiting().ahead, 3);
  cancelled.cancel();
  error_from(ErrorCode::cancelled, [&] { cancelled.hold(); });

  hold = {};
  hold = first.hold();
  hold = {};
  ASSERT_EQ(second.hear(), "held");
  third.expect_still_waiting();
  second.let_go();
  EXPECT_TRUE(third.hold());
  EXPECT_TRUE(fs::is_empty(file.string() + ".line"));
}

TEST_F(Lease, AWaiterThatIsKilledOrStoppedIsPassedOver) {
  for (const int signal : {SIGKILL, SIGSTOP}) {
    Leases ours(file, {.gap = 0, .silence = signal == SIGKILL ? 3600 : 0.5});
    Descriptor lock = plain_lock();
    Peer peer(other_kinevox(), file);
    ASSERT_EQ(peer.hear(), "waiting");
    Waiter waiter(ours, video("ours"));
    ::kill(peer.pid(), signal);
    EXPECT_TRUE(wait_until([&] { return waiter.expect_still_waiting().ahead == 0; }));
    lock = Descriptor();
    EXPECT_TRUE(waiter.hold());
  }
}

TEST_F(Lease, AnyRecordIsTolerated) {
  for (const std::string& garbage : {std::string(), std::string("\xff\0{", 3), std::string(R"({"product":"torn)"),
                                     std::string(R"({"pid":1e99,"product":[]})"), std::string(R"({"pid":-1})"),
                                     std::string(8000, '[') + std::string(8000, ']'), std::string(1 << 20, ' ')}) {
    EXPECT_FALSE(read_other_owner(folder.write(file, garbage))) << garbage.substr(0, 40);
  }
  EXPECT_EQ(read_other_owner(folder.write(file, R"({"product":"a\nb\u001b"})")).value().product, "a b");
}

TEST_F(Lease, AHolderWithNoRecordIsNotTakenForTheOneBefore) {
  take_at_once(video("ours"));
  const Descriptor lock = plain_lock();
  EXPECT_FALSE(Waiter(leases, speech("next")).expect_still_waiting().owner);
}

TEST_F(Lease, ADeletedFileIsMadeAndLockedAgain) {
  const LeaseHold first = take_at_once(speech("first"));
  fs::remove_all(file.parent_path());
  const LeaseHold second = take_at_once(speech("second"));
  EXPECT_FALSE(plain_lock());
}

TEST_F(Lease, ManyClaimsFromTwoOwnersNeverOverlap) {
  Leases owners[] = {Leases(file, {.gap = 0}), Leases(file, {.gap = 0})};
  std::atomic<int> inside[2] = {};
  std::atomic<int> videos = 0;
  std::vector<std::jthread> threads;
  threads.reserve(6);
  for (int i = 0; i < 6; ++i) {
    threads.emplace_back([&, side = i % 2, is_video = i < 4] {
      for (int turn = 0; turn < 4; ++turn) {
        const LeaseHold hold =
            owners[side].acquire(kHost, "", is_video ? video("v") : speech("s"), {}, [](const LeaseWait&) {});
        ++inside[side];
        EXPECT_EQ(is_video ? ++videos : 1, 1);
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        EXPECT_EQ(owners[side].status().at(0).state, LeaseState::held);
        EXPECT_EQ(inside[1 - side], 0);
        if (is_video) --videos;
        --inside[side];
      }
    });
  }
}

}  // namespace
}  // namespace kinevox
