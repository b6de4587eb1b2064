// What a queue does with a damaged database, a full disk, and the formats of other releases.
#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/resource.h>

#include <array>
#include <csignal>

#include "jobs/queue_rig.h"
#include "jobs/schema.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;
using enum JobStatus;

constexpr const char* kRefuseEndings =
    "CREATE TRIGGER fault BEFORE UPDATE ON jobs WHEN new.finished_at IS NOT NULL BEGIN SELECT raise(ABORT, 'no'); END";

// While it lives, no file can be written past `bytes`.
class SizeLimit {
 public:
  explicit SizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit = {bytes, before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~SizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

TEST_F(QueueTest, ReadsFormat1) {
  home.write("queue/queue.db", "");
  sql(read_file("tests/fixtures/queue/format-1.sql"));
  home.write("queue/results/job_0650000000000100000000.wav", "RIFF");
  home.write("queue/uploads/file_0650000000000000000000", "photo");
  open([&](const Call& call) {
    write_all(call.output, read_file(uploads->path(call.job.inputs.at(0))), "the output");
    return "{}";
  });
  const Job video = ended("job_0650000000000300000000");
  EXPECT_EQ(read_file(video.file), "photo");
  EXPECT_EQ(video.attempts, 3);
  EXPECT_EQ(video.workers_lost, 1);
  EXPECT_EQ(video.interruptions, 1);
  EXPECT_EQ(queue->get("job_0650000000000400000000").status, cancelled);
  EXPECT_EQ(queue->get("job_0650000000000200000000").error.value().code, ErrorCode::out_of_memory);
  const Job spoken = queue->replay({.key = "key", .digest = "digest"}).value();
  EXPECT_EQ(spoken.request, R"({"text":"Hello."})");
  EXPECT_EQ(queue->get(spoken.id).request, R"({"text":"He"})");
  EXPECT_EQ(spoken.result, R"({"duration":1.5})");
  EXPECT_EQ(spoken.route, R"({"engine":"torch"})");
  EXPECT_THAT(spoken.notes, ElementsAre("A note."));
  EXPECT_THAT(spoken.warnings, ElementsAre("A warning."));
  EXPECT_EQ(spoken.finished_at, 1776000002.5);
  EXPECT_EQ(read_file(spoken.file), "RIFF");
  EXPECT_EQ(uploads->list({}).items.at(0).label.name, "cat.png");
  EXPECT_EQ(ended(submit({.kind = "video", .request = "{}", .extension = "mp4", .inputs = video.inputs})).status,
            succeeded);
  EXPECT_EQ(queue->counts().at(succeeded), 3);
}

TEST(Schema, AMigrationHappensWhollyOrNotAtAll) {
  const ScratchFolder folder;
  Database database(folder.write("db", ""));
  std::array<std::string_view, 3> steps = {"CREATE TABLE t (a); INSERT INTO t VALUES (1)", "UPDATE t SET a = a + 1",
                                           "nonsense"};
  migrate(database, std::span(steps).first(1));
  error_from(ErrorCode::io, [&] { migrate(database, steps); });
  EXPECT_EQ(known_format(database, steps), 1);
  steps[2] = "UPDATE t SET a = a * 10";
  migrate(database, steps);
  migrate(database, steps);
  EXPECT_THAT(database.texts("SELECT a FROM t"), ElementsAre("20"));
}

TEST_F(QueueTest, RefusesANewerDatabaseUntouched) {
  open();
  close();
  {
    Database newer(in_queue("queue.db"));
    newer.script("PRAGMA user_version = 999");
    newer.leave_as_found();  // As if it were killed, with its last change only in the log.
  }
  const auto bytes = [&] { return read_file(in_queue("queue.db")) + read_file(in_queue("queue.db-wal")); };
  const std::string before = bytes();
  EXPECT_THAT(error_from(ErrorCode::io, [&] { open(); }), HasSubstr("newer Kinevox: its format is 999"));
  EXPECT_TRUE(bytes() == before);
}

TEST_F(QueueTest, RefusesWhatIsNoDatabaseAndAFolderInUse) {
  const std::string junk(5000, 'x');
  home.write("queue/queue.db", junk);
  EXPECT_THAT(error_from(ErrorCode::io, [&] { open(); }), HasSubstr("move its folder away"));
  EXPECT_EQ(read_file(in_queue("queue.db")), junk);
  fs::remove(in_queue("queue.db"));
  open();
  EXPECT_THAT(error_from(ErrorCode::conflict, [&] { Store second(home.path()); }), HasSubstr("Another"));
}

TEST_F(QueueTest, ADamagedRowFailsAlone) {
  const std::vector<std::string> damage = {
      "jobs SET record = '{\"version\": 1'",
      "jobs SET record = NULL",
      "jobs SET record = json_set(record, '$.attempts', -1e99)",
      "jobs SET status = x'ff00'",
      "jobs SET kind = x'ff'",
      "jobs SET extension = '/../../x'",
      "requests SET request = x'7bff'",
  };
  open();
  queue->stop();
  std::vector<std::string> ids;
  for (const std::string& change : damage) {
    sql(fmt::format("UPDATE {} WHERE id = '{}'", change, ids.emplace_back(submit())));
  }
  sql(fmt::format("UPDATE jobs SET id = 'job_1/../x' WHERE id = '{}'", submit()));
  const std::string sound = submit();

  open();
  EXPECT_EQ(ended(sound).status, succeeded);
  EXPECT_EQ(runs, 1);
  for (const std::string& id : ids) EXPECT_THAT(ended(id).error.value().cause, HasSubstr("damaged"));
  EXPECT_THAT(queue->list({.statuses = {failed}}).items, SizeIs(ids.size()));
  EXPECT_THAT(ids_of(queue->list({.page = {.limit = 1}})), ElementsAre(sound));
  for (const std::string& id : ids) queue->remove(id);
  EXPECT_EQ(queue->counts().at(failed), 0);
}

TEST_F(QueueTest, ADamagedRowKeepsItsFile) {
  open();
  const std::string id = ended(submit(speech("1"))).id;
  sql("UPDATE jobs SET record = x'00ff'");
  EXPECT_THAT(queue->get(id).warnings, ElementsAre(HasSubstr("damaged")));
  EXPECT_EQ(queue->get(id).file_bytes, 1);
  sql("UPDATE jobs SET status = '?'");
  open();
  EXPECT_EQ(read_file(queue->get(id).file), "1");
  EXPECT_EQ(runs, 1);
}

TEST_F(QueueTest, ADamagedPageStopsOnlyItsOwnJob) {
  open();
  queue->stop();
  NewJob long_one = speech();
  long_one.notes = {std::string(20000, 'n')};
  const std::vector<std::string> ids = {submit(long_one), submit()};
  close();
  std::string bytes = read_file(in_queue("queue.db"));
  bytes.replace(bytes.find(std::string(4092, 'n')) - 4, 4, "\x7f\x7f\x7f\x7f");  // The link to the row's next page.
  home.write("queue/queue.db", bytes);
  open();
  EXPECT_EQ(ended(ids[1]).status, succeeded);
  EXPECT_THAT(queue->get(ids[0]).error.value().cause, HasSubstr("malformed"));
  EXPECT_THAT(queue->list({}).items, SizeIs(2));
}

TEST_F(QueueTest, AnEndThatWasNotRecordedIsTakenUpAtTheNextStart) {
  open([](const Call& call) { return call.job.request == "0" ? throw Error({.cause = "No."}) : echo(call); });
  sql(kRefuseEndings);
  const std::vector<std::string> ids = {submit(speech("1")), submit({.kind = "pull", .request = "{}"}),
                                        submit(speech("0")), submit(speech("2"))};
  for (const std::string& id : ids) ended(id);
  EXPECT_THAT(ids_of(queue->list({.statuses = {succeeded}})), ElementsAre(ids[3], ids[1], ids[0]));
  EXPECT_THAT(queue->list({.statuses = {JobStatus::running}}).items, SizeIs(0));
  const Job shown = queue->get(ids[0]);
  close();
  sql("DROP TRIGGER fault");
  ASSERT_TRUE(fs::remove(in_queue("work/" + ids[3] + ".succeeded")));

  open();
  EXPECT_EQ(queue->get(ids[0]).result, shown.result);
  EXPECT_EQ(queue->get(ids[0]).finished_at, shown.finished_at);
  EXPECT_EQ(read_file(queue->get(ids[0]).file), "1");
  EXPECT_EQ(queue->get(ids[1]).status, succeeded);
  EXPECT_EQ(queue->get(ids[2]).error.value().cause, "No.");
  EXPECT_EQ(read_file(queue->get(ids[3]).file), "2");
  EXPECT_EQ(runs, 4);
  EXPECT_TRUE(fs::is_empty(in_queue("work")));
}

TEST_F(QueueTest, AJobWaitsOutADatabaseThatRefusesForAWhile) {
  open();
  sql("CREATE TRIGGER fault BEFORE UPDATE ON jobs BEGIN SELECT raise(ABORT, 'not now'); END");
  const Job job = until(submit(), [](const Job& now) { return !now.progress.detail.empty(); });
  EXPECT_EQ(job.status, queued);
  EXPECT_THAT(job.progress.detail, HasSubstr("not now"));
  error_from(ErrorCode::io, [&] { queue->cancel(job.id); });
  sql("DROP TRIGGER fault");
  EXPECT_EQ(ended(job.id).status, succeeded);
  EXPECT_EQ(queue->get(job.id).attempts, 1);
}

TEST_F(QueueTest, AFileThatCannotBeMovedIsServedWhereItIsUntilItCan) {
  open();
  fs::remove(in_queue("results"));
  home.write("queue/results", "not a folder");
  const Job job = ended(submit(speech("1")));
  EXPECT_EQ(read_file(job.file), "1");
  open();
  EXPECT_EQ(read_file(queue->get(job.id).file), "1");
  fs::remove(in_queue("results"));
  EXPECT_TRUE(eventually([&] { return queue->get(job.id).file.parent_path() == in_queue("results"); }));
  EXPECT_EQ(read_file(queue->get(job.id).file), "1");
  EXPECT_EQ(runs, 1);
}

TEST_F(QueueTest, AFullDatabaseRefusesNewJobsAndRecovers) {
  open();
  const NewJob large = speech('"' + std::string(50000, 'a') + '"');
  const std::string first = ended(submit(large)).id;
  store->write([](Database& database) { database.script("PRAGMA max_page_count = 1"); });  // Its present size.
  EXPECT_THAT(error_from(ErrorCode::disk_full, [&] { submit(large); }), HasSubstr("Free some disk space"));
  EXPECT_THAT(ids_of(queue->list({})), ElementsAre(first));
  queue->remove(first);
  EXPECT_EQ(ended(submit(large)).status, succeeded);
}

TEST_F(QueueTest, ADiskThatTakesNothingFailsJobsButLosesNoFile) {
  open([&](const Call& call) {
    echo(call);
    call.events.note("written");
    gate.pass(call.stop);
    return "{}";
  });
  const std::vector<std::string> ids = {submit(speech("1")), submit()};
  until(ids[0], [](const Job& job) { return !job.notes.empty(); });
  {
    const SizeLimit limit(0);
    gate.open();
    EXPECT_EQ(ended(ids[1]).error.value().code, ErrorCode::disk_full);
    EXPECT_EQ(queue->get(ids[0]).status, succeeded);
    error_from(ErrorCode::disk_full, [&] { submit(); });
    close();
  }
  open();
  EXPECT_EQ(read_file(queue->get(ids[0]).file), "1");
  EXPECT_EQ(queue->get(ids[1]).status, failed);
  EXPECT_EQ(runs, 1);
  EXPECT_EQ(ended(submit()).status, succeeded);
}

TEST_F(QueueTest, OnlyAcceptedWorkDrawsOnTheReserveAndNoMoreThanItNeeds) {
  open();
  upload("a");
  const auto reserve = [&] { return fs::file_size(in_queue("reserve")); };
  const auto whole = reserve();
  const auto needs_room = [&](Database&) {
    if (whole - reserve() < 100'000) throw Error({.code = ErrorCode::disk_full});
  };
  error_from(ErrorCode::disk_full, [&] { store->write_new(needs_room); });
  store->write(needs_room);
  EXPECT_LT(whole - reserve(), 200'000);
  upload("b");
  EXPECT_EQ(reserve(), whole);
}

TEST_F(QueueTest, ALogThatCannotGrowIsReused) {
  const SizeLimit limit(200'000);
  open();
  for (int i = 0; i < 5; ++i) EXPECT_EQ(ended(submit()).status, succeeded);
}

std::atomic<std::int64_t> sqlite_steps;

int count_steps(sqlite3* connection, char**, const sqlite3_api_routines*) {
  sqlite3_progress_handler(
      connection, 1, [](void*) { return ++sqlite_steps, 0; }, nullptr);
  return SQLITE_OK;
}

// Counts SQLite's instructions, which a scan of the table would multiply.
TEST_F(QueueTest, StartingAndListingTakeNoMoreWorkWithTenTimesTheJobs) {
  open();
  const std::string pattern = ended(submit()).id;
  const auto steps_with_more = [&](int from, int to) {
    close();
    sql(fmt::format(
        "WITH RECURSIVE n(i) AS (SELECT {} UNION ALL SELECT i + 1 FROM n WHERE i < {}) "
        "INSERT INTO jobs (id, kind, status, extension, finished_at, record) "
        "SELECT printf('job_%022x', i), iif(i <= 60 AND i % 2, 'video', kind), iif(i <= 30, 'cancelled', status), "
        "extension, finished_at, record FROM n, jobs WHERE id = '{}'",
        from, to, pattern));
    sqlite_steps = 0;
    sqlite3_auto_extension(reinterpret_cast<void (*)()>(count_steps));
    open(echo, {.retention_days = 1});
    sqlite3_reset_auto_extension();
    queue->stop();
    EXPECT_EQ(queue->counts().at(succeeded), to - 29);
    EXPECT_THAT(queue->list({}).items, SizeIs(20));
    EXPECT_THAT(queue->list({.statuses = {cancelled}}).items, SizeIs(20));
    EXPECT_THAT(queue->list({.kinds = {"video"}}).items, SizeIs(20));
    EXPECT_THAT(queue->list({.statuses = {succeeded}, .kinds = {"video"}}).items, SizeIs(15));
    EXPECT_THAT(queue->list({.statuses = {cancelled}, .kinds = {"speech"}}).items, SizeIs(15));
    EXPECT_FALSE(queue->replay({.key = "absent"}));
    return sqlite_steps.load();
  };
  const std::int64_t few = steps_with_more(1, 1000);
  EXPECT_GT(few, 0);
  EXPECT_LT(steps_with_more(1001, 10000), few + 1000);
}

}  // namespace
}  // namespace kinevox
