#include "media/backlog.h"

#include <gmock/gmock.h>

#include <atomic>
#include <future>

#include "support/scratch.h"

namespace kinevox {
namespace {

TEST(Backlog, LetsItsCallerGoOnAndKeepsTheOrder) {
  std::promise<void> gone_on;
  std::vector<int> done;
  Backlog backlog(3);
  backlog.add([&] { gone_on.get_future().wait(); });
  backlog.add([&] { done.push_back(0); });
  gone_on.set_value();
  for (int i = 1; i < 5; ++i) backlog.add([&, i] { done.push_back(i); });
  backlog.finish();
  EXPECT_THAT(done, testing::ElementsAre(0, 1, 2, 3, 4));
}

TEST(Backlog, NeverHoldsMoreThanItsLimit) {
  std::atomic<int> done = 0;
  Backlog backlog(2);
  for (int added = 1; added <= 200; ++added) {
    backlog.add([&] { ++done; });
    ASSERT_LE(added - done, 2);
  }
}

TEST(Backlog, StopsAtAFailureAndThrowsIt) {
  std::promise<void> added;
  bool went_on = false;
  Backlog backlog(4);
  backlog.add([&] {
    added.get_future().wait();
    throw Error({.code = ErrorCode::disk_full});
  });
  backlog.add([&] { went_on = true; });
  added.set_value();
  error_from(ErrorCode::disk_full, [&] { backlog.finish(); });
  error_from(ErrorCode::disk_full, [&] { backlog.add([] {}); });
  EXPECT_FALSE(went_on);
}

}  // namespace
}  // namespace kinevox
