// A queue in a scratch folder, with a runner that does what the test says.
#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "jobs/database.h"
#include "jobs/queue.h"
#include "support/scratch.h"

namespace kinevox {

struct Call {
  const Job& job;
  int output;
  std::stop_token stop;
  const JobEvents& events;
};

// Writes the request as the file.
inline std::string echo(const Call& call) {
  if (call.output >= 0) write_all(call.output, call.job.request, "the output");
  return R"({"done": true})";
}

// Holds up a runner until the test opens it.
class Gate {
 public:
  void open() {
    const std::lock_guard lock(mutex_);
    open_ = true;
    opened_.notify_all();
  }

  void pass(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!opened_.wait(lock, stop, [&] { return open_; })) throw Error({.code = ErrorCode::cancelled});
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any opened_;
  bool open_ = false;
};

inline bool eventually(const std::function<bool()>& condition) {
  for (int i = 0; i < 12000 && !condition(); ++i) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return condition();
}

inline NewJob speech(const std::string& request = "{}") {
  return {.kind = "speech", .request = request, .extension = "wav"};
}

inline std::vector<std::string> ids_of(const auto& page) {
  std::vector<std::string> ids;
  ids.reserve(page.items.size());
  for (const auto& item : page.items) ids.push_back(item.id);
  return ids;
}

class QueueTest : public testing::Test, public JobRunner {
 protected:
  using Work = std::function<std::string(const Call&)>;

  void TearDown() override { close(); }

  std::string run(const Job& job, int output, std::stop_token stop, const JobEvents& events) override {
    ++runs;
    return work({job, output, stop, events});
  }

  int width(const std::string& /*lane*/) const override { return devices; }

  // Starts a server, in place of any earlier one.
  void open(Work new_work = echo, const QueueSettings& settings = {}) {
    close();
    work = std::move(new_work);
    store.emplace(home.path());
    uploads.emplace(*store);
    queue.emplace(*store, *uploads, *this, settings);
  }

  void close() {
    queue.reset();
    uploads.reset();
    store.reset();
  }

  Work gated() {
    return [this](const Call& call) {
      gate.pass(call.stop);
      return echo(call);
    };
  }

  std::string submit(const NewJob& job = speech()) { return queue->submit(job).job.id; }

  Job until(const std::string& id, const std::function<bool(const Job&)>& ready) {
    Job job = queue->get(id);
    while (!ready(job) && !has_ended(job.status)) {
      const std::int64_t seen = job.version;
      job = queue->wait(id, seen, 60);
      if (job.version == seen) throw std::runtime_error("the job is stuck");
    }
    return job;
  }

  Job running(const std::string& id) {
    return until(id, [](const Job& job) { return job.status == JobStatus::running; });
  }

  Job ended(const std::string& id) {
    return until(id, [](const Job&) { return false; });
  }

  Upload upload(const std::string& content, const UploadLabel& label = {}) {
    return uploads->adopt(home.write("queue/spool/arriving", content), label);
  }

  std::filesystem::path in_queue(const std::string& name) const { return home.path() / "queue" / name; }

  // As another program would.
  void sql(const std::string& script) { Database(in_queue("queue.db")).script(script); }

  ScratchFolder home;
  Gate gate;
  Work work;
  std::atomic<int> runs = 0;
  std::atomic<int> devices = 1;
  std::optional<Store> store;
  std::optional<Uploads> uploads;
  std::optional<Queue> queue;
};

}  // namespace kinevox
