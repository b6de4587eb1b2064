#include "jobs/worker.h"

#include <gmock/gmock.h>

#include "support/scratch.h"

namespace kinevox {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// A worker that sends `replies` and then runs the shell command `end`.
class FakeWorker {
 public:
  FakeWorker(const std::vector<Reply>& replies, const std::string& end) {
    std::string frames;
    for (const Reply& reply : replies) {
      const std::uint64_t size = encode(reply).size();
      frames += std::string(reinterpret_cast<const char*>(&size), sizeof size) + encode(reply);
    }
    folder_.write("worker.replies", frames);
    program_ = folder_.write("worker", "#!/bin/bash\nulimit -c 0\ncat \"$0.replies\" >&$1\n" + end + "\n");
    std::filesystem::permissions(program_, std::filesystem::perms::owner_all);
  }

  SpeechResult speak(const SpeechEvents& events = {}) const { return Worker(program_).speak({}, -1, events); }

 private:
  ScratchFolder folder_;
  std::filesystem::path program_;
};

TEST(Worker, PassesOnEventsInOrderAndThenTheResult) {
  const FakeWorker fake(
      {SpeechProgress{0.5, 2}, Warning{"Careful."}, SpeechProgress{1, 4}, SpeechResult{.duration = 4}}, "sleep 600");
  std::vector<std::string> heard;
  const SpeechResult result =
      fake.speak({.progress = [&](const SpeechProgress& now) { heard.push_back(std::to_string(int(now.duration))); },
                  .warning = [&](const std::string& text) { heard.push_back(text); }});
  EXPECT_THAT(heard, ElementsAre("2", "Careful.", "4"));
  EXPECT_EQ(result.duration, 4);
}

TEST(Worker, ItsErrorIsThrownHere) {
  const FakeWorker fake({Error::Details{.code = ErrorCode::bad_model, .cause = "Cause.", .remedy = "Remedy."}}, "");
  EXPECT_EQ(error_from(ErrorCode::bad_model, [&] { fake.speak(); }), "Cause. Remedy.");
}

TEST(Worker, EachWayToDieIsExplained) {
  const auto death = [](ErrorCode code, const std::string& end) {
    return error_from(code, [&] { FakeWorker({SpeechProgress{}}, end).speak(); });
  };
  EXPECT_THAT(death(ErrorCode::out_of_memory, "kill -KILL $$"), HasSubstr("memory runs out"));
  EXPECT_THAT(death(ErrorCode::internal, "kill -SEGV $$"), HasSubstr("Segmentation fault"));
  EXPECT_THAT(death(ErrorCode::internal, "exit 0"), HasSubstr("exit status 0"));
  EXPECT_THAT(death(ErrorCode::io, "kill -BUS $$"), HasSubstr("disk"));
  EXPECT_THAT(death(ErrorCode::cancelled, "kill -TERM $$"), HasSubstr("stopped"));
  EXPECT_THAT(death(ErrorCode::unavailable, "exit 127"), HasSubstr("library"));
}

TEST(Worker, AMissingProgramIsNamed) {
  EXPECT_THAT(error_from(ErrorCode::unavailable, [] { Worker("/no/worker"); }), HasSubstr("/no/worker"));
}

}  // namespace
}  // namespace kinevox
