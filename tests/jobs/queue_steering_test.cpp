// Moving, finding and following jobs, and using one's result in another.
#include "jobs/queue_rig.h"

namespace kinevox {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;
using enum JobStatus;

ErrorCode code_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.code();
  }
  throw std::runtime_error("it did not throw");
}

TEST_F(QueueTest, ClipsAndImagesShareALane) {
  open(gated());
  running(submit({.kind = "video", .request = "{}"}));
  int ahead = 0;
  for (const char* kind : {"retake", "extend", "bridge", "talk", "image"}) {
    EXPECT_EQ(queue->get(submit({.kind = kind, .request = "{}"})).position, ++ahead);
  }
  EXPECT_EQ(running(submit()).status, JobStatus::running);
}

TEST_F(QueueTest, AMoveHoldsAcrossARestartAndANewJobStillComesLast) {
  open(gated());
  std::vector<std::string> id;
  for (const char* request : {"0", "1", "2", "3"}) id.push_back(submit(speech(request)));
  running(id[0]);
  EXPECT_EQ(queue->move(id[3], id[1]).position, 1);
  EXPECT_EQ(queue->move(id[1], std::nullopt).position, 3);
  EXPECT_EQ(queue->move(id[2], id[2]).position, 2);
  const std::string last = submit(speech("4"));

  std::string order;
  open([&](const Call& call) {
    order += call.job.request;
    return echo(call);
  });
  ended(last);
  EXPECT_EQ(order, "03214");
}

TEST_F(QueueTest, OnlyQueuedJobsOfOneLaneMove) {
  open(gated());
  const std::string first = submit(), second = submit();
  submit({.kind = "video", .request = "{}"});
  const std::string other = submit({.kind = "video", .request = "{}"});
  running(first);
  EXPECT_EQ(code_of([&] { queue->move(first, std::nullopt); }), ErrorCode::conflict);
  EXPECT_EQ(code_of([&] { queue->move(second, first); }), ErrorCode::conflict);
  EXPECT_EQ(code_of([&] { queue->move(second, other); }), ErrorCode::conflict);
  EXPECT_EQ(code_of([&] { queue->move("job_", second); }), ErrorCode::not_found);
}

TEST_F(QueueTest, FindsWordsInAnyCaseAndForm) {
  open();
  const std::string street = submit(speech(R"({"text": "Die STRASSE am Cafe\u0301", "voice": "fox"})"));
  const std::string fox = submit({.kind = "video", .request = R"({"prompt": "A fox, 100% red, in a café"})"});
  ended(street);
  ended(fox);
  const auto found = [&](const std::string& words) { return ids_of(queue->list({.words = words})); };
  EXPECT_THAT(found("CAFÉ"), ElementsAre(fox, street));
  EXPECT_THAT(found("straße"), ElementsAre(street));
  EXPECT_THAT(found(" red  FOX "), ElementsAre(fox));
  EXPECT_THAT(found("%"), ElementsAre(fox));
  EXPECT_THAT(found("fox straße"), IsEmpty());
  EXPECT_THAT(found("\xff"), IsEmpty());
  EXPECT_TRUE(queue->list({.page = {.limit = 1}, .words = "café"}).has_more);
  EXPECT_THAT(ids_of(queue->list({.statuses = {failed, succeeded}, .kinds = {"video", "speech"}})),
              ElementsAre(fox, street));
}

TEST_F(QueueTest, AWatcherHearsOfEveryJobThatChanges) {
  open([this](const Call& call) {
    call.events.preview("a picture");
    gate.pass(call.stop);
    return echo(call);
  });
  const std::string first = submit(), second = submit(), third = submit();
  EXPECT_EQ(*until(first, [](const Job& job) { return job.preview != nullptr; }).preview, "a picture");
  const Changes start = queue->watch();
  EXPECT_THAT(start.ids, ElementsAre(first, second, third));
  EXPECT_THAT(queue->changes(start.cursor, 0)->ids, IsEmpty());
  queue->remove(second);
  EXPECT_THAT(queue->changes(start.cursor, 0)->ids, UnorderedElementsAre(second, third));
  gate.open();
  EXPECT_EQ(ended(first).preview, nullptr);
}

TEST(ChangeLog, NamesEachOnceAndSaysWhenItHasForgotten) {
  ChangeLog log;
  for (const char* id : {"a", "b", "a"}) log.note(id);
  EXPECT_THAT(log.since(0)->ids, ElementsAre("b", "a"));
  const std::int64_t cursor = log.cursor();
  for (std::size_t i = 0; i < ChangeLog::kRemembered; ++i) log.note(std::to_string(i));
  EXPECT_EQ(log.since(cursor)->ids.size(), ChangeLog::kRemembered);
  EXPECT_FALSE(log.since(cursor - 1));
}

TEST_F(QueueTest, AResultThatIsLinkedOutlastsItsJob) {
  open();
  const Job job = ended(submit(speech("1234")));
  const Upload linked = uploads->link(job.file);
  queue->remove(job.id);
  EXPECT_EQ(read_file(uploads->path(linked.id)), "1234");
  EXPECT_TRUE(linked.label.temporary);
  EXPECT_EQ(code_of([&] { uploads->link(job.file); }), ErrorCode::not_found);
}

TEST_F(QueueTest, ALaneRunsAJobForEachDeviceInOrderAndFollowsTheirNumber) {
  devices = 2;
  open(gated());
  const std::vector<std::string> ids = {submit(), submit(), submit(), submit(), submit()};
  running(ids[0]);
  running(ids[1]);
  EXPECT_EQ(queue->get(ids[2]).position, 2);

  queue->move(ids[4], ids[2]);
  queue->cancel(ids[1]);
  running(ids[4]);
  EXPECT_EQ(queue->get(ids[2]).position, 2);

  devices = 3;
  running(ids[2]);
  EXPECT_EQ(queue->get(ids[3]).status, JobStatus::queued);

  open();
  for (const int i : {0, 2, 3, 4}) EXPECT_EQ(ended(ids[i]).status, JobStatus::succeeded);
}

}  // namespace
}  // namespace kinevox
