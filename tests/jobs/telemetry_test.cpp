#include "jobs/telemetry.h"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <limits>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/files.h"
#include "base/process.h"
#include "jobs/process_tree.h"
#include "jobs/profile.h"
#include "jobs/wait_until.h"
#include "jobs/worker_status.h"
#include "support/scratch.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

const Route kRoute{.engine = "torch", .version = "2.11.0", .device = {Device::Kind::cuda, 1}, .reason = "It fits."};

// For the keywords that Telemetry::schema() uses. A key that the schema lacks is a failure too.
void expect_fits(const json& value, const json& schema) {
  const std::string type = value.is_number_integer() ? "integer" : value.type_name();
  EXPECT_THAT(schema.at("type").dump(), HasSubstr(type)) << value;
  if (schema.contains("enum")) {
    EXPECT_THAT(schema.at("enum").dump(), HasSubstr(value.dump()));
  }
  if (value.is_array()) {
    for (const json& item : value) expect_fits(item, schema.at("items"));
  } else if (value.is_object()) {
    EXPECT_EQ(value.size(), schema.at("required").size()) << value;
    for (const auto& [key, item] : value.items()) expect_fits(item, schema.at("properties").at(key));
  }
}

json document(const Telemetry& telemetry, const std::vector<WorkerStatus>& workers = {},
              const std::vector<LeaseStatus>& leases = {}) {
  json parsed = json::parse(telemetry.document(workers, leases));
  expect_fits(parsed, json::parse(Telemetry::schema()));
  return parsed;
}

std::vector<json> records(const fs::path& file) {
  std::vector<json> all;
  std::istringstream lines(read_file(file));
  for (std::string line; std::getline(lines, line);) all.push_back(json::parse(line));
  return all;
}

void run_briefly(Telemetry& telemetry, const std::string& id, const std::string& kind = "speech") {
  ObservedRun run(telemetry, {.id = id, .kind = kind});
  run.events().routed(kRoute);
  run.succeed();
}

std::ptrdiff_t count_files(const fs::path& folder) { return std::distance(fs::directory_iterator(folder), {}); }

class Observing : public testing::Test {
 protected:
  json last() const { return document(telemetry)["last"]; }

  ScratchFolder folder;
  fs::path profiles = folder.path() / "home/profiles";
  Telemetry telemetry{profiles};
};

TEST_F(Observing, AnIdleServerShowsItsMemoryWorkersAndLeases) {
  json now = document(telemetry, {{.model = "m", .engine = "mlx", .pid = 7, .memory = {1, 2, 3, 4, 0, 6, 7}}, {}},
                      {{.file = "\xff", .state = LeaseState::waiting, .owner = LeaseOwner{.product = "App"}}, {}});
  EXPECT_GT(now["memory"]["process_tree_bytes"], 1 << 20);
  EXPECT_GE(now["memory"]["system_total_bytes"], now["memory"]["system_available_bytes"]);
  EXPECT_EQ(now["workers"][0], json::parse(R"({"pid":7, "model":"m", "device":"cpu", "state":"cold", "requests":0,
      "resident_bytes":1, "engine_active_bytes":2, "engine_cache_bytes":3, "engine_peak_bytes":4, "engine":"mlx",
      "driver_bytes":null, "recommended_bytes":6, "footprint_bytes":7})"));
  EXPECT_EQ(now["leases"][0]["status"], "waiting");
  EXPECT_EQ(now["leases"][0]["owner"]["product"], "App");
  EXPECT_TRUE(now["running"].empty() && now["last"].is_null());
  EXPECT_FALSE(fs::exists(profiles));
}

TEST_F(Observing, ARunIsShownLiveThenAsTheLastAndAgainAfterARestart) {
  {
    ObservedRun run(telemetry, {.id = "job-1", .kind = "video", .model = "ltx", .quantize = Quantization::eight_bits});
    int passed_on = 0;
    const RunEvents events = run.events(
        {.notice = [&](const std::string&) { ++passed_on; }, .memory = [&](const WorkerMemory&) { ++passed_on; }});
    events.notice("");
    events.routed(kRoute);
    events.waiting({.owner = LeaseOwner{.product = "App"}, .seconds = 2.5});
    EXPECT_EQ(document(telemetry)["running"][0]["phase"], "waiting_for_local_accelerator");
    events.loading("ltx");
    run.phase("denoising");
    events.memory({.active_bytes = 50, .cache_bytes = 5, .peak_bytes = 90});
    events.memory({.active_bytes = 30, .cache_bytes = 6, .peak_bytes = 40});
    EXPECT_EQ(passed_on, 3);
    EXPECT_TRUE(wait_until([&] { return document(telemetry)["running"][0]["memory"]["process_tree_bytes"] > 0; }));
    run.succeed("4");
  }
  json run = last();
  EXPECT_EQ(run["status"], "succeeded");
  EXPECT_EQ(run["phase"], "denoising");
  EXPECT_EQ(run["lease_waited_seconds"], 2.5);
  EXPECT_EQ(run["lease_waited_for"], "App");
  EXPECT_EQ(run["memory"]["engine_active_bytes"], 30);
  EXPECT_EQ(run["memory"]["engine_cache_bytes"], 6);
  EXPECT_EQ(run["memory"]["engine_peak_bytes"], 90);
  EXPECT_EQ(run["identity"]["quantization"], "4");
  EXPECT_EQ(document(Telemetry(profiles))["last"], run);

  std::vector<json> lines = records(run["profile"].get<std::string>());
  EXPECT_EQ(lines[0]["metadata"], json::parse(R"({"id":"job-1", "kind":"video", "runtime_family":"kinevox",
      "runtime_version":")" KINEVOX_VERSION R"(", "engine":"torch", "engine_version":"2.11.0", "device":"cuda:1",
      "model":"ltx", "quantization":"8", "route_reason":"It fits."})"));
  std::vector<std::string> story;
  for (json& line : lines) {
    if (line["event"] != "sample") story.push_back(line[line["event"] == "phase" ? "phase" : "event"]);
  }
  EXPECT_THAT(story, ElementsAre("run_start", "waiting_for_local_accelerator", "loading", "denoising", "run_end"));
  EXPECT_EQ(fs::status(profiles).permissions(), fs::perms::owner_all);
}

TEST_F(Observing, MetalsFiguresReachTheProfileAndAreNullElsewhere) {
  run_briefly(telemetry, "elsewhere");
  EXPECT_TRUE(last()["memory"]["driver_bytes"].is_null());
  {
    ObservedRun run(telemetry, {.id = "on-metal", .kind = "video"});
    const RunEvents events = run.events();
    events.routed(kRoute);
    events.memory({.driver_bytes = 70, .recommended_bytes = 100, .footprint_bytes = 80});
    events.memory({.driver_bytes = 40, .recommended_bytes = 100, .footprint_bytes = 50});
    events.memory({});  // Of a worker that has gone.
    run.succeed();
  }
  const json end = records(last()["profile"].get<std::string>()).back();
  for (const json& memory : {end, last()["memory"], document(Telemetry(profiles))["last"]["memory"]}) {
    EXPECT_EQ(memory["driver_bytes"], 40);
    EXPECT_EQ(memory["recommended_bytes"], 100);
    EXPECT_EQ(memory["footprint_bytes"], 50);
    EXPECT_EQ(memory["footprint_peak_bytes"], 80);
  }
}

TEST_F(Observing, AFailureKeepsItsCodeAndNotItsWords) {
  ObservedRun(telemetry, {.id = "a", .kind = "speech"})
      .fail(Error({.code = ErrorCode::generation_failed, .field = "SECRET", .cause = "SECRET", .remedy = "SECRET"}));
  EXPECT_EQ(last()["status"], "failed");
  EXPECT_EQ(last()["error"], "generation_failed");
  EXPECT_EQ((last().dump() + read_file(last()["profile"].get<std::string>())).find("SECRET"), std::string::npos);
  EXPECT_EQ(document(Telemetry(profiles))["last"], last());

  ObservedRun(telemetry, {.id = "b", .kind = "stream"}).fail(Error({.code = ErrorCode::cancelled}));
  EXPECT_EQ(last()["status"], "cancelled");
  EXPECT_EQ(document(Telemetry(profiles))["last"], last());

  { const ObservedRun forgotten(telemetry, {.id = "../../c\n\xff", .kind = "../up"}); }
  EXPECT_EQ(last()["error"], "internal");
  EXPECT_EQ(fs::path(last()["profile"].get<std::string>()).parent_path(), profiles / "---up");
}

TEST_F(Observing, ARunWhoseServerDiedIsInterrupted) {
  ObservedRun run(telemetry, {.id = "a", .kind = "video"});
  run.events().routed(kRoute);
  run.phase("decoding");
  folder.write(profiles / "video/99990101T000000.000Z-killed-before-its-first-line.jsonl", "");
  EXPECT_TRUE(wait_until([&] { return document(Telemetry(profiles))["last"]["phase"] == "decoding"; }));
  EXPECT_EQ(document(Telemetry(profiles))["last"]["status"], "interrupted");
}

TEST_F(Observing, NonFiniteFiguresAndEndlessPhasesLeaveASmallSoundProfile) {
  {
    ObservedRun run(telemetry, {.id = "a", .kind = "speech"});
    run.events().routed(kRoute);
    run.events().waiting({.seconds = std::numeric_limits<double>::quiet_NaN()});
    for (int i = 0; i < 5000; ++i) run.phase(i % 2 == 0 ? "even" : "odd");
    run.succeed();
  }
  const fs::path file = fs::directory_iterator(profiles / "speech")->path();
  EXPECT_TRUE(wait_until([&] { return read_profile(file).value().status == RunStatus::succeeded; }));
  EXPECT_LT(records(file).size(), 1500);
  EXPECT_EQ(read_profile(file).value().lease_waited_seconds, 0);
}

TEST_F(Observing, OnlyTheNewestOfEachKindAreKept) {
  const fs::path users = folder.write(profiles / "stream/0-mine.jsonl", "");
  {
    Telemetry small(profiles, /*profiles_kept=*/3);
    run_briefly(small, "clip", "video");
    for (int i = 0; i < 8; ++i) run_briefly(small, std::to_string(i), "stream");
  }
  std::string kept;
  for (const auto& entry : fs::directory_iterator(profiles / "stream"))
    kept += read_profile(entry).value_or(Profile{}).id;
  EXPECT_THAT(kept, testing::UnorderedElementsAre('5', '6', '7'));
  EXPECT_TRUE(fs::exists(users));
  EXPECT_EQ(count_files(profiles / "video"), 1);
}

TEST_F(Observing, AFolderThatCannotBeMadeCostsOnlyTheProfile) {
  folder.write("home", "a file");
  run_briefly(telemetry, "a");
  EXPECT_EQ(last()["status"], "succeeded");
  EXPECT_TRUE(last()["profile"].is_null());
}

TEST_F(Observing, AFullDiskLeavesNoTornLine) {
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{.rlim_cur = 1000, .rlim_max = limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &small);
  {
    Telemetry limited(profiles);
    ObservedRun run(limited, {.id = "a", .kind = "speech"});
    run.events().routed(kRoute);
    for (int i = 0; i < 50; ++i) run.phase(std::to_string(i));
    run.succeed();
  }
  ::setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, handler);
  const fs::path file = fs::directory_iterator(profiles / "speech")->path();
  EXPECT_GT(records(file).size(), 1);
  EXPECT_EQ(read_profile(file).value().status, RunStatus::interrupted);
}

TEST_F(Observing, RunsAndReadersOnManyThreadsAreNotMixed) {
  {
    Telemetry shared(profiles);
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([&, thread] {
        for (int i = 0; i < 10; ++i) {
          const std::string id = std::to_string(thread * 10 + i);
          ObservedRun run(shared, {.id = id, .kind = "stream"});
          run.events().routed(kRoute);
          run.phase(id);
          EXPECT_THAT(shared.document({}, {}), HasSubstr(R"("phase":")" + id + '"'));
          run.succeed();
        }
      });
    }
  }
  EXPECT_EQ(count_files(profiles / "stream"), 40);
  for (const auto& entry : fs::directory_iterator(profiles / "stream")) {
    const Profile profile = read_profile(entry).value();
    EXPECT_EQ(profile.phase, profile.id);
    EXPECT_EQ(profile.status, RunStatus::succeeded);
  }
}

TEST(Profile, WhatIsDamagedIsSkippedAndTheRestIsRead) {
  const ScratchFolder folder;
  const std::string text = R"({"event":"run_start","timestamp_unix_seconds":100,"metadata":{"id":"a","engine":[1]}}
{"event":"phase","timestamp_unix_seconds":101,"phase":"loading","engine_active_bytes":7,"engine_peak_bytes":9}
{"event":"sample","engine_active_bytes":NaN}
{"event":"sample","engine_active_bytes":1e999}
{"event":"sample","timestamp_unix_seconds":1e300,"engine_active_bytes":1e30,"engine_peak_bytes":8,"metadata":3}
{"event":"sample","timestamp_unix_seconds":"noon","engine_active_bytes":-1,"engine_cache_bytes":2,"phase":null}
{"event":"sample","timestamp_unix_seconds":-5}
[1, 2]
)" + std::string(100000, '[') +
                           std::string("\n\0\xff\n", 4) + R"({"event":"run_end","timestamp_unix_se)";
  const Profile expected{.id = "a",
                         .status = RunStatus::interrupted,
                         .phase = "loading",
                         .started_at = 100,
                         .updated_at = 101,
                         .memory = {.engine_active = 7, .engine_cache = 2, .engine_peak = 9}};
  EXPECT_EQ(read_profile(folder.write("p", text)), expected);

  ASSERT_EQ(::mkfifo((folder.path() / "pipe").c_str(), 0600), 0);
  for (const fs::path& none :
       {folder.write("empty", ""), folder.path(), folder.path() / "pipe", folder.path() / "no"}) {
    EXPECT_FALSE(read_profile(none)) << none;
  }
}

TEST(ProcessTree, CountsGrandchildrenAndNotTheKilled) {
  const ScratchFolder folder;
  const fs::path shell = folder.path() / "odd) Z (name";
  fs::create_symlink("/bin/sh", shell);
  ASSERT_EQ(measure_process_tree().processes, 1);
  ChildProcess child(shell, {"-c", "sleep 600 & sleep 600 & echo $$ >\"$0\"; wait", folder.write("pid", "")},
                     STDERR_FILENO);
  EXPECT_TRUE(wait_until([&] { return !read_file(folder.path() / "pid").empty(); }));
  EXPECT_EQ(measure_process_tree().processes, 4);
  ::kill(-std::stoi(read_file(folder.path() / "pid")), SIGKILL);  // Nothing waits for it yet, so it is a zombie.
  EXPECT_TRUE(wait_until([] { return measure_process_tree().processes == 1; }));
}

}  // namespace
}  // namespace kinevox
