// The parent's side against workers that misbehave. tests/worker has the real one.
#include "jobs/worker.h"

#include <gmock/gmock.h>

#include <csignal>
#include <future>

#include "base/files.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::HasSubstr;

// A shell script that never takes an order. In it, `pulse` sends `pulse`.
class FakeWorker {
 public:
  explicit FakeWorker(const std::string& script, WorkerTimeouts timeouts = {}, const Pulse& pulse = {})
      : worker_(write(script, encode(pulse)), timeouts) {}

  Worker* operator->() { return &worker_; }

  // The message of the WorkerLost that an order gets.
  std::string loss(ErrorCode code, const OrderControl& control = {}) {
    try {
      worker_.check({}, control);
    } catch (const WorkerLost& lost) {
      EXPECT_EQ(lost.code(), code);
      EXPECT_TRUE(is_gone());
      return lost.what();
    }
    return "an answer";
  }

  bool is_gone() const { return !worker_.alive() && ::kill(worker_.pid(), 0) != 0; }

 private:
  std::filesystem::path write(const std::string& script, const std::string& pulse) const {
    const std::uint64_t size = pulse.size();
    folder_.write("worker.pulse", std::string(reinterpret_cast<const char*>(&size), sizeof size) + pulse);
    const auto program = folder_.write(
        "worker", "#!/bin/bash\nulimit -c 0\nparent=$1\npulse() { cat \"$0.pulse\" >&$parent; }\n" + script + "\n");
    std::filesystem::permissions(program, std::filesystem::perms::owner_all);
    return program;
  }

  ScratchFolder folder_;
  Worker worker_;
};

constexpr const char* kPulsing = "while pulse; do sleep 0.1; done";

// Stops the order once the worker's memory has been heard of.
struct Impatient {
  std::stop_source source;
  OrderControl control{.stop = source.get_token(), .memory = [this](const WorkerMemory&) { source.request_stop(); }};
};

TEST(Worker, EachWayToDieIsExplained) {
  EXPECT_THAT(FakeWorker("kill -KILL $$").loss(ErrorCode::out_of_memory), HasSubstr("memory runs out"));
  EXPECT_THAT(FakeWorker("kill -SEGV $$").loss(ErrorCode::internal), HasSubstr("Segmentation fault"));
  EXPECT_THAT(FakeWorker("pulse; exit 0").loss(ErrorCode::internal), HasSubstr("exit status 0"));
  EXPECT_THAT(FakeWorker("kill -BUS $$").loss(ErrorCode::io), HasSubstr("disk"));
  EXPECT_THAT(FakeWorker("kill -TERM $$").loss(ErrorCode::cancelled), HasSubstr("stopped"));
  EXPECT_THAT(FakeWorker("exit 127").loss(ErrorCode::unavailable), HasSubstr("library"));
  EXPECT_THAT(FakeWorker("exit 70").loss(ErrorCode::unavailable), HasSubstr("engine failed"));
}

TEST(Worker, AMissingProgramIsNamed) {
  EXPECT_THAT(error_from(ErrorCode::unavailable, [] { Worker("/no/worker"); }), HasSubstr("/no/worker"));
}

TEST(Worker, OneThatIsSilentOrStalledIsKilled) {
  EXPECT_THAT(FakeWorker("pulse; sleep 600", {.silence = 0.2}).loss(ErrorCode::internal), HasSubstr("no sign of life"));
  EXPECT_THAT(FakeWorker(kPulsing, {.stall = 5}, {.stalled = 6}).loss(ErrorCode::internal), HasSubstr("no progress"));
}

TEST(Worker, SilenceWithoutAnOrderIsNoFault) {
  FakeWorker fake("sleep 600", {.silence = 0.02});
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  EXPECT_TRUE(fake->alive());
}

TEST(Worker, ACallHearsOfItsMemory) {
  const WorkerMemory memory{4, 3, 2, 1};
  FakeWorker fake(kPulsing, {}, {.memory = memory});
  std::stop_source source;
  const auto heard = [&](const WorkerMemory& now) { now == memory&& source.request_stop(); };
  error_from(ErrorCode::cancelled, [&] { fake->check({}, {source.get_token(), /*may_kill=*/false, heard}); });
  EXPECT_EQ(fake->memory(), memory);
  EXPECT_TRUE(fake->alive());
}

TEST(Worker, OneThatIgnoresACancelIsKilledWithItsOtherOrders) {
  FakeWorker fake(kPulsing, {.cancel = 0.05});
  auto other = std::async(std::launch::async, [&] { return fake.loss(ErrorCode::unavailable); });
  const Impatient impatient;
  error_from(ErrorCode::cancelled, [&] { fake->check({}, impatient.control); });
  EXPECT_TRUE(fake.is_gone());
  EXPECT_THAT(other.get(), HasSubstr("would not be cancelled"));
}

TEST(Worker, AnOrderThatItNeverReadsCanStillBeCancelled) {
  FakeWorker fake("sleep 600");
  std::stop_source source;
  auto call = std::async(std::launch::async, [&] {
    const CheckOrder large{.request = {.text = std::string(1 << 20, 'a')}};
    error_from(ErrorCode::cancelled, [&] { fake->check(large, {source.get_token(), /*may_kill=*/false}); });
  });
  EXPECT_EQ(call.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);
  source.request_stop();
  call.get();
  EXPECT_TRUE(fake->alive());
}

TEST(Worker, AnOrderCancelledBeforehandCostsNoWorker) {
  FakeWorker fake("sleep 600", {.cancel = 0});
  std::stop_source source;
  source.request_stop();
  error_from(ErrorCode::cancelled, [&] { fake->check({}, {source.get_token()}); });
  EXPECT_TRUE(fake->alive());
}

TEST(Worker, KillingIsFinalAndMayBeRepeated) {
  FakeWorker fake("sleep 600");
  fake->kill();
  EXPECT_TRUE(fake.is_gone());
  fake->kill();
  EXPECT_THAT(fake.loss(ErrorCode::unavailable), HasSubstr("was stopped"));
}

TEST(TextFeed, GathersTextUntilItsEndAndWithinTheLimit) {
  TextFeed feed;
  feed.add("One ");
  feed.add("two.");
  EXPECT_EQ(feed.take({}).value().text, "One two.");
  error_from(ErrorCode::too_large, [&] { feed.add(std::string(kMaxTextBytes, 'a')); });
  feed.end();
  EXPECT_TRUE(feed.take({}).value().last);
  error_from(ErrorCode::conflict, [&] { feed.add("More."); });
}

}  // namespace
}  // namespace kinevox
