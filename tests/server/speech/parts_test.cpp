#include <gmock/gmock.h>

#include <thread>

#include "server/base64.h"
#include "server/speech/slots.h"
#include "server/speech/spool.h"
#include "support/scratch.h"

namespace kinevox::speech {
namespace {

using testing::HasSubstr;

TEST(Spool, KeepsTheOrderThroughMemoryAndItsFile) {
  const ScratchFolder folder;
  Spool spool(folder.path(), {.memory_bytes = 1000});
  std::string put;
  std::string taken;
  for (int round = 0; round < 200; ++round) {
    const std::string bytes(round * 7919 % (round % 10 == 0 ? 150'000 : 900), static_cast<char>(round));
    spool.put(bytes);
    put += bytes;
    if (round % 3 != 0 && taken.size() < put.size()) taken += spool.take({});
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  spool.end();
  for (std::string bytes; !(bytes = spool.take({})).empty();) taken += bytes;
  EXPECT_TRUE(taken == put);
}

TEST(Spool, RefusesMoreThanItsLimitsUntilTheTakerCatchesUp) {
  const ScratchFolder folder;
  Spool spool(folder.path(), {.memory_bytes = 2, .file_bytes = 4});
  spool.put("ab");
  spool.put("cdef");
  EXPECT_THAT(error_from(ErrorCode::too_large, [&] { spool.put("g"); }), HasSubstr("behind"));
  EXPECT_EQ(spool.take({}), "ab");
  EXPECT_EQ(spool.take({}), "cdef");
  spool.put("ghij");
  EXPECT_EQ(spool.take({}), "ghij");
}

TEST(Spool, GivesWhatItHasAndThenTheFailure) {
  const ScratchFolder folder;
  Spool spool(folder.path());
  spool.put("ab");
  spool.end(std::make_exception_ptr(Error({.code = ErrorCode::generation_failed, .cause = "It ran away."})));
  EXPECT_EQ(spool.take({}), "ab");
  EXPECT_EQ(error_from(ErrorCode::generation_failed, [&] { spool.take({}); }), "It ran away.");
}

TEST(Slots, AWaiterThatGivesUpLeavesTheLine) {
  Slots slots(1);
  Slot held = slots.take({});
  error_from(ErrorCode::busy, [&] { slots.take({}, 0.01); });
  std::jthread waiter(
      [&](const std::stop_token& stop) { error_from(ErrorCode::cancelled, [&] { slots.take(stop); }); });
  waiter.request_stop();
  waiter.join();
  held.reset();
  EXPECT_NE(slots.take({}, 0), nullptr);
}

TEST(Base64, FollowsRfc4648) {
  for (const auto& [bytes, text] : {std::pair{"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foobar", "Zm9vYmFy"}}) {
    EXPECT_EQ(to_base64(bytes), text);
    EXPECT_EQ(from_base64(text), bytes);
  }
  EXPECT_EQ(from_base64("Zm9v\r\nYmFy\n"), "foobar");
  for (const char* text : {"Zg", "Zm9v-mFy", "Zm9v_mFy", "Zg==Zg==", "Zm9*"})
    EXPECT_EQ(from_base64(text), std::nullopt);
}

}  // namespace
}  // namespace kinevox::speech
