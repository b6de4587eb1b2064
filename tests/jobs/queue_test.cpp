// What a queue does while nothing goes wrong with its disk.
#include <fmt/core.h>

#include <cmath>

#include "base/utc.h"
#include "jobs/queue_rig.h"
#include "jobs/worker_lost.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using enum JobStatus;

TEST_F(QueueTest, KeepsAllThatAJobSaidAndMadeAcrossARestart) {
  open([](const Call& call) {
    call.events.routed(R"({"engine":"torch"})");
    call.events.note("twice");
    call.events.note("twice");
    call.events.warning("not UTF-8: \xff");
    return echo(call);
  });
  const std::string request = R"json({"text": "Grüße'); DROP TABLE jobs; --"})json";
  const Job accepted = queue->submit(speech(request)).job;
  EXPECT_EQ(accepted.status, queued);
  EXPECT_EQ(accepted.request, request);
  const Job before = ended(accepted.id);

  open();
  const Job job = queue->get(accepted.id);
  EXPECT_EQ(job.status, succeeded);
  EXPECT_EQ(job.version, before.version);
  EXPECT_EQ(job.request, request);
  EXPECT_EQ(job.result, R"({"done": true})");
  EXPECT_EQ(job.route, R"({"engine":"torch"})");
  EXPECT_THAT(job.notes, ElementsAre("twice"));
  EXPECT_THAT(job.warnings, ElementsAre("not UTF-8: \uFFFD"));
  EXPECT_EQ(read_file(job.file), request);
  EXPECT_EQ(job.file_bytes, std::ssize(request));
  EXPECT_EQ(job.attempts, 1);
  EXPECT_EQ(job.created_at, accepted.created_at);
  EXPECT_TRUE(job.started_at && job.finished_at);
  EXPECT_EQ(runs, 1);
  EXPECT_TRUE(fs::is_empty(in_queue("work")));
}

TEST_F(QueueTest, ReadsAWholeRequestOnlyWhereItIsNeeded) {
  open();
  const Job job = ended(submit({.kind = "speech", .request = "1234", .extension = "wav", .abridged = "1"}));
  EXPECT_EQ(read_file(job.file), "1234");
  EXPECT_EQ(job.request, "1");
  EXPECT_EQ(queue->list({}).items.at(0).request, "1");
  EXPECT_EQ(queue->unabridged(job).request, "1234");
}

TEST_F(QueueTest, EachKindHasALaneInOrder) {
  open([&](const Call& call) { return call.job.kind == "speech" ? gated()(call) : echo(call); });
  const std::vector<std::string> ids = {submit(), submit(), submit()};
  EXPECT_EQ(running(ids[0]).position, std::nullopt);
  const Job pull = ended(submit({.kind = "pull", .request = "{}"}));
  EXPECT_EQ(pull.status, succeeded);
  EXPECT_TRUE(pull.file.empty());

  const Job last = queue->get(ids[2]);
  EXPECT_EQ(last.position, 2);
  EXPECT_EQ(queue->cancel(ids[1]).status, cancelled);
  EXPECT_EQ(queue->wait(ids[2], last.version, 60).position, 1);
  const std::map<JobStatus, std::int64_t> counts = {
      {queued, 1}, {JobStatus::running, 1}, {succeeded, 1}, {failed, 0}, {cancelled, 1}};
  EXPECT_EQ(queue->counts(), counts);
  gate.open();
  EXPECT_LE(ended(ids[0]).finished_at, ended(ids[2]).started_at);
  EXPECT_EQ(runs, 3);
}

TEST_F(QueueTest, WaitEndsOnAChangeATimeoutOrAStop) {
  open([&](const Call& call) {
    call.events.progress({.phase = "denoising", .step = 2, .fraction = 0.25, .eta_seconds = NAN});
    return gated()(call);
  });
  const std::string id = submit();
  const Job job = until(id, [](const Job& now) { return now.progress.step == 2; });
  EXPECT_EQ(job.progress, (JobProgress{.phase = "denoising", .step = 2, .fraction = 0.25}));
  for (const double seconds : {0.01, -1.0, double{NAN}}) {
    EXPECT_EQ(queue->wait(id, job.version, seconds).version, job.version);
  }
  const std::jthread watcher([&](const std::stop_token& stop) {
    EXPECT_EQ(queue->wait(id, job.version, INFINITY, stop).version, job.version);
  });
}

TEST_F(QueueTest, AnErrorFailsTheJobAloneAndLeavesNoFile) {
  open([](const Call& call) {
    const std::string result = echo(call);
    if (call.job.request == "1") throw Error({.code = ErrorCode::bad_model, .field = "model", .cause = "Cut short."});
    if (call.job.request == "2") throw 2;
    return result;
  });
  const std::vector<std::string> ids = {submit(speech("1")), submit(speech("2")), submit()};
  EXPECT_EQ(ended(ids[2]).status, succeeded);
  const Job job = queue->get(ids[0]);
  EXPECT_EQ(job.error.value().code, ErrorCode::bad_model);
  EXPECT_EQ(job.error.value().field, "model");
  EXPECT_EQ(job.error.value().cause, "Cut short.");
  EXPECT_EQ(queue->get(ids[1]).error.value().code, ErrorCode::internal);
  EXPECT_EQ(runs, 3);
  EXPECT_TRUE(fs::is_empty(in_queue("work")));
  EXPECT_EQ(std::distance(fs::directory_iterator(in_queue("results")), {}), 1);
}

TEST_F(QueueTest, ALostWorkerIsWorthAFewTries) {
  open([](const Call& call) {
    const std::string result = echo(call);
    if (call.job.workers_lost < std::stoi(call.job.request)) throw WorkerLost({.cause = "It crashed."});
    return result;
  });
  const Job hopeless = ended(submit(speech("99")));
  EXPECT_EQ(hopeless.status, failed);
  EXPECT_THAT(hopeless.error.value().cause, HasSubstr("It crashed. The job was tried 3 times"));
  EXPECT_EQ(runs, Queue::kMaxWorkersLost);
  const Job lucky = ended(submit(speech("2")));
  EXPECT_EQ(lucky.attempts, 3);
  EXPECT_EQ(read_file(lucky.file), "2");
}

TEST_F(QueueTest, ACancelWinsEvenIfTheRunnerFinishes) {
  open([&](const Call& call) {
    EXPECT_THROW(gate.pass(call.stop), Error);
    return echo(call);
  });
  const std::string id = running(submit()).id;
  queue->cancel(id);
  const Job job = ended(id);
  EXPECT_EQ(job.status, cancelled);
  EXPECT_EQ(queue->cancel(id).version, job.version);
  EXPECT_TRUE(fs::is_empty(in_queue("results")));
}

TEST_F(QueueTest, AnOrderlyStopCostsAJobNothing) {
  open(gated());
  const Job first = running(submit());
  queue->stop();
  const std::string second = submit();
  const Job stopped = queue->get(first.id);
  EXPECT_EQ(stopped.status, queued);
  open();
  EXPECT_GT(queue->get(first.id).version, stopped.version);
  EXPECT_EQ(ended(second).status, succeeded);
  EXPECT_EQ(queue->get(first.id).attempts, 1);
  EXPECT_EQ(queue->get(first.id).interruptions, 0);
}

TEST_F(QueueTest, AFullQueueRefusesAllButAReplay) {
  open(gated(), {.max_unfinished = 2});
  NewJob keyed = speech();
  keyed.idempotency = {.key = "k", .digest = "a"};
  const std::vector<std::string> ids = {submit(keyed), submit()};
  EXPECT_THAT(error_from(ErrorCode::busy, [&] { submit(); }), HasSubstr("limit is 2"));
  EXPECT_EQ(submit(keyed), ids[0]);
  queue->cancel(ids[1]);
  EXPECT_NO_THROW(submit());
  error_from(ErrorCode::invalid_request, [&] { open(echo, {.max_unfinished = 0}); });
  error_from(ErrorCode::invalid_request, [&] { open(echo, {.retention_days = NAN}); });
}

TEST_F(QueueTest, AKeyMakesOneJobForAsLongAsThatExists) {
  open();
  NewJob keyed = speech("7");
  keyed.idempotency = {.key = "k", .digest = "a"};
  std::atomic<int> made = 0;
  std::vector<std::jthread> clients(8);
  for (auto& client : clients) client = std::jthread([&] { made += queue->submit(keyed).replayed ? 0 : 1; });
  clients.clear();
  EXPECT_EQ(made, 1);

  open();
  const Job job = queue->replay({.key = "k", .digest = "a"}).value();
  EXPECT_EQ(job.request, "7");
  EXPECT_FALSE(queue->replay({.key = "K", .digest = "a"}));
  keyed.idempotency->digest = "b";
  EXPECT_THAT(error_from(ErrorCode::conflict, [&] { submit(keyed); }), HasSubstr(job.id));
  queue->remove(job.id);
  EXPECT_FALSE(queue->submit(keyed).replayed);
}

TEST_F(QueueTest, RemovingAJobLeavesNoFileAndNoText) {
  open([&](const Call& call) { return call.job.request == "0" ? gated()(call) : echo(call); });
  for (const Job& job : {ended(submit(speech(R"("my secret")"))), running(submit(speech("0")))}) {
    queue->remove(job.id);
    error_from(ErrorCode::not_found, [&] { queue->get(job.id); });
    error_from(ErrorCode::not_found, [&] { queue->remove(job.id); });
  }
  error_from(ErrorCode::not_found, [&] { queue->wait("../queue.db", 0, 60); });
  for (const auto& [status, count] : queue->counts()) EXPECT_EQ(count, 0) << to_string(status);
  close();
  EXPECT_TRUE(fs::is_empty(in_queue("results")) && fs::is_empty(in_queue("work")));
  EXPECT_EQ(read_file(in_queue("queue.db")).find("my secret"), std::string::npos);
}

TEST_F(QueueTest, RemovingDoesNotWaitForARunnerThatWillNotStop) {
  open([&](const Call& call) {
    gate.pass({});
    call.events.progress({.phase = "late"});
    return echo(call);
  });
  const std::vector<std::string> ids = {running(submit()).id, submit()};
  EXPECT_NO_THROW(queue->remove(ids[0]));
  gate.open();
  EXPECT_EQ(ended(ids[1]).status, succeeded);
  EXPECT_THAT(ids_of(queue->list({})), ElementsAre(ids[1]));
  EXPECT_EQ(queue->counts().at(cancelled), 0);
  EXPECT_TRUE(fs::is_empty(in_queue("work")));
}

TEST_F(QueueTest, ListsByCursorKindAndStatus) {
  open([&](const Call& call) { return call.job.kind == "video" ? gated()(call) : echo(call); });
  const NewJob video = {.kind = "video", .request = "{}", .extension = "mp4"};
  const std::vector<std::string> id = {ended(submit()).id, running(submit(video)).id, ended(submit()).id, submit(video),
                                       ended(submit()).id};
  const Page<Job> first = queue->list({.page = {.limit = 2}});
  EXPECT_THAT(ids_of(first), ElementsAre(id[4], id[3]));
  EXPECT_TRUE(first.has_more);
  const Page<Job> last = queue->list({.page = {.after = id[2], .limit = 2, .newest_first = false}});
  EXPECT_THAT(ids_of(last), ElementsAre(id[3], id[4]));
  EXPECT_FALSE(last.has_more);
  EXPECT_THAT(ids_of(queue->list({.kinds = {"video"}})), ElementsAre(id[3], id[1]));
  EXPECT_THAT(ids_of(queue->list({.statuses = {queued}})), ElementsAre(id[3]));
  EXPECT_THAT(ids_of(queue->list({.statuses = {succeeded}, .kinds = {"video"}})), IsEmpty());
  queue->remove(id[2]);
  EXPECT_THAT(ids_of(queue->list({.page = {.after = id[2]}, .statuses = {succeeded}})), ElementsAre(id[0]));
  error_from(ErrorCode::invalid_request, [&] { queue->list({.page = {.after = "job_"}}); });
  error_from(ErrorCode::invalid_request, [&] { queue->list({.page = {.limit = 0}}); });
}

TEST_F(QueueTest, ResultsStayUnlessARetentionIsSet) {
  open();
  const Job old = ended(submit());
  const Job recent = ended(submit());
  const Upload kept = upload("a");
  const Upload temporary = upload("b", {.temporary = true});
  sql(fmt::format("UPDATE jobs SET finished_at = 1 WHERE id = '{}'; UPDATE uploads SET created_at = 1", old.id));

  open();
  EXPECT_TRUE(eventually([&] { return !uploads->find(temporary.id); }));
  queue->stop();
  EXPECT_TRUE(fs::exists(queue->get(old.id).file) && uploads->find(kept.id));

  open(echo, {.retention_days = 30});
  EXPECT_TRUE(eventually([&] { return queue->counts().at(succeeded) == 1; }));
  EXPECT_THAT(ids_of(queue->list({})), ElementsAre(recent.id));
  EXPECT_FALSE(fs::exists(old.file) || fs::exists(uploads->path(kept.id)));
}

TEST_F(QueueTest, UploadsAreListedAndLeaveNoStrays) {
  open();
  const std::vector<Upload> made = {upload("one", {.name = "../a.png", .purpose = "vision"}), upload(""),
                                    upload("three", {.temporary = true})};
  const fs::path stray = home.write("queue/uploads/file_0000000000000000000000", "from a crash");
  home.write("queue/spool/half", "from a crash");
  open();
  EXPECT_TRUE(fs::is_empty(uploads->spool_folder()));
  EXPECT_TRUE(eventually([&] { return !fs::exists(stray); }));
  EXPECT_THAT(ids_of(uploads->list({})), ElementsAre(made[1].id, made[0].id));
  EXPECT_TRUE(uploads->list({.limit = 1}).has_more);
  const Upload found = uploads->list({.after = made[1].id}).items.at(0);
  EXPECT_EQ(found.label.name, "../a.png");
  EXPECT_EQ(found.bytes, 3);
  EXPECT_EQ(read_file(uploads->path(found.id)), "one");
  EXPECT_TRUE(uploads->remove(found.id));
  EXPECT_FALSE(uploads->remove(found.id) || fs::exists(uploads->path(found.id)));
  error_from(ErrorCode::not_found, [&] { uploads->path("../queue.db"); });
}

TEST_F(QueueTest, AJobKeepsItsInputsUntilItEnds) {
  open(gated());
  NewJob job = speech();
  job.inputs = {upload("removed,").id, upload("temporary,", {.temporary = true}).id, upload("kept").id};
  submit(job);
  const std::string second = submit(job);
  uploads->remove(job.inputs[0]);
  error_from(ErrorCode::not_found, [&] { submit(job); });

  open([&](const Call& call) {
    uploads->sweep(0, unix_seconds() + 1);
    for (const std::string& id : call.job.inputs) write_all(call.output, read_file(uploads->path(id)), "the output");
    return "{}";
  });
  EXPECT_EQ(read_file(ended(second).file), "removed,temporary,kept");
  EXPECT_FALSE(fs::exists(uploads->path(job.inputs[0])) || fs::exists(uploads->path(job.inputs[1])));
  EXPECT_TRUE(fs::exists(uploads->path(job.inputs[2])));
}

TEST_F(QueueTest, EverythingIsPrivateToTheUser) {
  open([&](const Call& call) { return call.job.request == "0" ? gated()(call) : echo(call); });
  upload("a");
  ended(submit());
  submit(speech("0"));
  ASSERT_TRUE(eventually([&] { return runs == 2; }));
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(home.path())) {
    EXPECT_EQ(entry.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << entry;
  }
}

TEST_F(QueueTest, ManyClientsAtOnceLeaveTheCountsTrue) {
  open([](const Call& call) {
    for (int step = 0; step < 5; ++step) call.events.progress({.step = step});
    return echo(call);
  });
  const auto client = [&](int number) {
    for (int i = 0; i < 12; ++i) {
      NewJob job = {.kind = i % 2 == 0 ? "speech" : "video", .request = "{}", .extension = "bin"};
      job.inputs = {uploads->adopt(home.write(fmt::format("queue/spool/{}", number), "a"), {.temporary = true}).id};
      const std::string id = submit(job);
      EXPECT_THAT(ids_of(queue->list({.page = {.limit = 100}})), testing::Contains(id));
      if (i % 3 == 1) queue->cancel(id);
      i % 3 == 2 ? queue->remove(id) : void(ended(id));
    }
  };
  std::vector<std::jthread> clients(4);
  for (int i = 0; i < 4; ++i) clients[i] = std::jthread(client, i);
  clients.clear();
  const auto counts = queue->counts();
  EXPECT_EQ(counts.at(succeeded) + counts.at(cancelled), 32);
  EXPECT_EQ(std::distance(fs::directory_iterator(in_queue("results")), {}), counts.at(succeeded));
  EXPECT_TRUE(fs::is_empty(in_queue("uploads")));
  open();
  EXPECT_EQ(queue->counts(), counts);
}

}  // namespace
}  // namespace kinevox
