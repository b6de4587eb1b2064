#include "jobs/worker_pool.h"

#include <gmock/gmock.h>

#include <csignal>
#include <future>

#include "base/memory.h"
#include "jobs/wait_until.h"
#include "support/constants.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

bool is_gone(int pid) { return ::kill(pid, 0) != 0; }

// Its workers do nothing, so an idle one on a GPU holds just CUDA's context.
class Pool {
 public:
  explicit Pool(double idle_seconds = 600) : pool_(programs(), {.silence = 600}, idle_seconds) {}

  WorkerPool* operator->() { return &pool_; }

  // Gives the worker's pid.
  int use(const std::string& model, std::int64_t bytes = kGiB, std::int64_t total = 100 * kGiB) {
    const WorkerPool::Loan loan = pool_.borrow({model, kGpu}, bytes, total);
    loan.mark_warm();
    return loan->pid();
  }

  std::vector<std::string> models() const {
    std::vector<std::string> names;
    for (const WorkerStatus& worker : pool_.status()) names.push_back(worker.model);
    return names;
  }

 private:
  std::filesystem::path programs() const {
    for (const char* engine : kEngines) {
      const auto path = folder_.write(worker_program("", engine), "#!/bin/sh\nexec sleep 600\n");
      std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    }
    return folder_.path();
  }

  ScratchFolder folder_;
  WorkerPool pool_;
};

TEST(WorkerPool, TheClerkBecomesAWorkerThatWarmsAndIsShared) {
  Pool pool;
  EXPECT_THAT(pool.models(), IsEmpty());
  const int pid = pool->clerk(kTorch)->pid();
  EXPECT_EQ(pool->status().at(0).state, WorkerState::cold);
  {
    const auto first = pool->borrow({"a", kGpu}, 2 * kGiB, 8 * kGiB);
    const auto second = pool->borrow({"a", kGpu}, 2 * kGiB, 8 * kGiB);
    EXPECT_EQ(second->pid(), pid);
    EXPECT_EQ(pool->status().at(0).state, WorkerState::warming);
    EXPECT_EQ(pool->status().at(0).requests, 2);
    EXPECT_EQ(pool->held_bytes(kGpu), 2 * kGiB);
    first.mark_warm();
  }
  EXPECT_EQ(pool->status().at(0).state, WorkerState::warm);
  EXPECT_EQ(pool->held_bytes(kGpu), 0);
  EXPECT_EQ(pool.use("a"), pid);
  EXPECT_NE(pool.use("b"), pid);
}

TEST(WorkerPool, EachEngineHasItsOwnClerkAndWorkers) {
  Pool pool;
  const int clerk = pool->clerk(kMlx)->pid();
  EXPECT_NE(pool.use("a"), clerk);
  EXPECT_EQ(pool->borrow({.model = "a", .device = kGpu, .engine = kMlx}, kGiB, 100 * kGiB)->pid(), clerk);
  EXPECT_THAT(pool->status(),
              UnorderedElementsAre(Field(&WorkerStatus::engine, "mlx"), Field(&WorkerStatus::engine, "torch")));
  EXPECT_EQ(pool->unload("a"), 2);
}

TEST(WorkerPool, MetalAndTheHostShareTheirMemory) {
  Pool pool;
  pool.use("on another GPU");
  const int on_host = pool->borrow({"a", kHost}, 0, 8 * kGiB)->pid();
  const auto on_metal = pool->borrow({"b", kMetal}, 9 * kGiB, 8 * kGiB);
  EXPECT_TRUE(is_gone(on_host));
  EXPECT_THAT(pool.models(), UnorderedElementsAre("on another GPU", "b"));
  EXPECT_EQ(pool->held_bytes(kHost), 9 * kGiB);
  EXPECT_EQ(pool->held_bytes(kGpu), 0);
}

TEST(WorkerPool, AWorkerOnMetalTakesItsFootprint) {
  const WorkerMemory memory{.resident_bytes = 1, .active_bytes = kGiB, .footprint_bytes = 5 * kGiB};
  EXPECT_EQ(device_bytes(memory, kMetal), 5 * kGiB);
  EXPECT_EQ(device_bytes(memory, kGpu), kGiB + kCudaContextBytes);
  EXPECT_EQ(device_bytes(memory, kHost), 1);
}

TEST(WorkerPool, AWarmUpOutlivesItsCallerAndARetiredWorkerDoesNot) {
  Pool pool;
  const int cold = pool->borrow({"a", kGpu}, kGiB, 8 * kGiB)->pid();
  const int warm = pool.use("a");
  EXPECT_EQ(warm, cold);
  pool->borrow({"a", kGpu}, kGiB, 8 * kGiB).retire();
  EXPECT_TRUE(is_gone(warm));
}

TEST(WorkerPool, EvictsTheLongestIdleAndNoMoreThanItMust) {
  Pool pool;
  pool.use("a");
  const int oldest = pool.use("b");
  pool.use("a");
  pool.use("c", 7 * kGiB, 8 * kGiB);
  EXPECT_TRUE(is_gone(oldest));
  EXPECT_THAT(pool.models(), UnorderedElementsAre("a", "c"));
}

TEST(WorkerPool, NeverEvictsABusyWorker) {
  Pool pool;
  const auto busy = pool->borrow({"a", kGpu}, 4 * kGiB, 8 * kGiB);
  pool.use("b", 8 * kGiB, 8 * kGiB);
  EXPECT_TRUE(busy->alive());
}

TEST(WorkerPool, ANewWorkerOnAFullHostWaitsForTheBusyOnes) {
  Pool pool;
  const std::int64_t too_much = measure_memory().total_bytes + kGiB;
  std::optional busy(pool->borrow({"a", kGpu}, kGiB, 8 * kGiB));
  auto waiting = std::async(std::launch::async, [&] { pool->borrow({"b", kHost}, too_much, too_much); });
  EXPECT_EQ(waiting.wait_for(std::chrono::milliseconds(300)), std::future_status::timeout);
  busy.reset();
  waiting.get();
}

TEST(WorkerPool, APromiseCountsAsHeldWhileItLasts) {
  Pool pool;
  std::shared_ptr<void> promise = pool->promise(kGpu, kGiB);
  EXPECT_EQ(pool->held_bytes(kGpu), kGiB);
  EXPECT_EQ(pool->held_bytes(kHost), 0);
  promise.reset();
  EXPECT_EQ(pool->held_bytes(kGpu), 0);
}

TEST(WorkerPool, EndsAnIdleWorker) {
  Pool pool(/*idle_seconds=*/0.05);
  const int pid = pool.use("a");
  EXPECT_TRUE(wait_until([&] { return is_gone(pid); }));
}

TEST(WorkerPool, ReplacesOneThatDied) {
  Pool pool;
  const int pid = pool.use("a");
  ::kill(pid, SIGKILL);
  ASSERT_TRUE(wait_until([&] { return pool.models().empty(); }));
  EXPECT_NE(pool.use("a"), pid);
}

TEST(WorkerPool, UnloadingLetsARequestFinish) {
  Pool pool;
  const int idle = pool.use("a");
  const int busy = pool.use("b");
  {
    const auto loan = pool->borrow({"b", kGpu}, kGiB, 8 * kGiB);
    EXPECT_EQ(pool->unload("a"), 1);
    EXPECT_EQ(pool->unload("b"), 1);
    EXPECT_EQ(pool->unload("c"), 0);
    EXPECT_TRUE(is_gone(idle));
    EXPECT_THAT(pool.models(), ElementsAre("b"));
  }
  EXPECT_TRUE(is_gone(busy));
}

}  // namespace
}  // namespace kinevox
