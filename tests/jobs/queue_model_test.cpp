// The queue beside a plain model of docs/queue.md, through random series of all that can happen to a job.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "jobs/queue_rig.h"
#include "jobs/worker_lost.h"
#include "support/chance.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using enum JobStatus;

constexpr int kMostUnfinished = 7;

enum class Outcome { success, failure, lost_worker };

class Model {
 public:
  explicit Model(int width) : width_(width) {}

  const std::map<std::string, Job>& jobs() const { return jobs_; }

  std::vector<std::string> with(JobStatus status) const {
    std::vector<std::string> ids;
    for (const auto& [id, job] : jobs_) {
      if (job.status == status) ids.push_back(id);
    }
    return ids;
  }

  void submit(const std::string& id, const NewJob& job) {
    jobs_[id] = {.id = id, .kind = job.kind, .request = job.request};
    lane(id).push_back(id);
  }

  void finish(const std::string& id, Outcome outcome) {
    Job& job = jobs_.at(id);
    if (outcome == Outcome::lost_worker && ++job.workers_lost < Queue::kMaxWorkersLost) {
      job.status = queued;
    } else {
      end(id, outcome == Outcome::success ? succeeded : failed);
    }
  }

  void end(const std::string& id, JobStatus status) {
    if (std::erase(lane(id), id) > 0) jobs_.at(id).status = status;
  }

  void remove(const std::string& id) {
    end(id, cancelled);
    jobs_.erase(id);
  }

  bool move(const std::string& id, const std::optional<std::string>& before) {
    std::vector<std::string>& order = lane(id);
    const auto waits = [&](const std::string& job) { return &lane(job) == &order && jobs_.at(job).status == queued; };
    if (!waits(id) || (before && !waits(*before))) return false;
    if (before == id) return true;
    std::erase(order, id);
    order.insert(std::ranges::find(order, before.value_or("")), id);
    return true;
  }

  void restart(bool killed) {
    for (const std::string& id : with(running)) {
      Job& job = jobs_.at(id);
      job.status = queued;
      if (!killed) --job.attempts;
      if (killed && ++job.interruptions == Queue::kMaxInterruptions) end(id, failed);
    }
  }

  void start_what_can() {
    for (auto& [id, job] : jobs_) {
      const int position = static_cast<int>(std::ranges::find(lane(id), id) - lane(id).begin());
      if (job.status == queued && position < width_) {
        job.status = running;
        ++job.attempts;
      }
      job.position = job.status == queued ? std::optional(position) : std::nullopt;
    }
  }

 private:
  std::vector<std::string>& lane(const std::string& id) { return jobs_.at(id).kind == "speech" ? speech_ : visual_; }

  int width_;
  std::map<std::string, Job> jobs_;
  std::vector<std::string> speech_, visual_;  // The unfinished jobs, in turn.
};

// A line for each job, and for each status.
std::string describe(const std::vector<Job>& jobs, const std::function<std::int64_t(JobStatus)>& count) {
  std::string text;
  for (const Job& job : jobs) {
    text +=
        fmt::format("{} {} {} at {}, tried {}, lost {}, interrupted {}\n", job.id, job.request, to_string(job.status),
                    job.position.value_or(-1), job.attempts, job.workers_lost, job.interruptions);
  }
  for (const JobStatus status : {queued, running, succeeded, failed, cancelled}) {
    text += fmt::format("{} {}\n", count(status), to_string(status));
  }
  return text;
}

class QueueModelTest : public QueueTest {
 protected:
  void begin(int width) {
    close();
    fs::remove_all(in_queue(""));
    devices = width;
    model_.emplace(width);
    keys_.clear();
    start();
  }

  void step(Chance& chance) {
    const int roll = chance.between(0, 19);
    if (roll < 7 || model_->jobs().empty()) {
      submit_any(chance);
    } else if (roll < 12) {
      finish_any(chance);
    } else if (roll < 15) {
      move_any(chance);
    } else if (roll < 17) {
      const std::string id = any_job(chance);
      model_->end(id, cancelled);
      queue->cancel(id);
    } else if (roll < 18) {
      const std::string id = any_job(chance);
      model_->remove(id);
      queue->remove(id);
    } else {
      restart(/*killed=*/chance.one_in(2));
    }
    model_->start_what_can();
    compare();
  }

 private:
  void start() {
    open([this](const Call& call) { return await_outcome(call); }, {.max_unfinished = kMostUnfinished});
  }

  std::string await_outcome(const Call& call) {
    std::string result = echo(call);
    std::unique_lock lock(mutex_);
    const auto [run, is_only] = runs_.try_emplace(call.job.id);
    EXPECT_TRUE(is_only) << call.job.id << " runs twice at once";
    decided_.wait(lock, call.stop, [&outcome = run->second] { return outcome.has_value(); });
    const std::optional<Outcome> outcome = runs_.extract(run).mapped();
    if (outcome == Outcome::lost_worker) throw WorkerLost({.cause = "It died."});
    if (outcome != Outcome::success)
      throw Error({.code = outcome ? ErrorCode::generation_failed : ErrorCode::cancelled});
    return result;
  }

  std::vector<std::string> undecided_runs() {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> ids;
    ids.reserve(runs_.size());
    for (const auto& [id, outcome] : runs_) ids.push_back(outcome ? "" : id);
    return ids;
  }

  // Mostly one that waits, since those have the most that can happen to them.
  std::string any_job(Chance& chance) {
    if (const auto waiting = model_->with(queued); !waiting.empty() && !chance.one_in(3)) return chance.one_of(waiting);
    return std::next(model_->jobs().begin(), chance.between(0, std::ssize(model_->jobs()) - 1))->first;
  }

  void submit_any(Chance& chance) {
    const std::string key = std::to_string(chance.between(0, 60));
    const NewJob job{.kind = chance.one_of(std::array{"speech", "video", "image"}),
                     .request = key,
                     .extension = "bin",
                     .idempotency = Idempotency{key, "digest"}};
    if (model_->jobs().contains(keys_[key])) {
      EXPECT_EQ(submit(job), keys_[key]);
    } else if (model_->with(queued).size() + model_->with(JobStatus::running).size() == kMostUnfinished) {
      error_from(ErrorCode::busy, [&] { submit(job); });
    } else {
      model_->submit(keys_[key] = submit(job), job);
    }
  }

  void finish_any(Chance& chance) {
    const std::vector<std::string> ids = model_->with(JobStatus::running);
    if (ids.empty()) return;
    const std::string id = chance.one_of(ids);
    const Outcome outcome = chance.one_in(2)   ? Outcome::lost_worker
                            : chance.one_in(4) ? Outcome::failure
                                               : Outcome::success;
    model_->finish(id, outcome);
    const std::lock_guard lock(mutex_);
    runs_.at(id) = outcome;
    decided_.notify_all();
  }

  void move_any(Chance& chance) {
    const std::string id = any_job(chance);
    const std::optional<std::string> before = chance.one_in(3) ? std::nullopt : std::optional(any_job(chance));
    if (model_->move(id, before)) {
      queue->move(id, before);
    } else {
      error_from(ErrorCode::conflict, [&] { queue->move(id, before); });
    }
  }

  // What a kill leaves is the folder as it is now.
  void restart(bool killed) {
    const fs::path folder = home.path() / "queue", left = home.path() / "left";
    if (killed) fs::copy(folder, left, fs::copy_options::recursive);
    close();
    if (killed) {
      fs::remove_all(folder);
      fs::rename(left, folder);
    }
    model_->restart(killed);
    start();
  }

  void compare() {
    std::vector<Job> jobs;
    for (const auto& [id, job] : model_->jobs()) jobs.push_back(job);
    const std::string expected = describe(jobs, [&](JobStatus status) { return std::ssize(model_->with(status)); });
    std::string seen;
    eventually([&] {
      jobs = queue->list({.page = {.limit = 100, .newest_first = false}}).items;
      seen = describe(jobs, [&](JobStatus status) { return queue->counts().at(status); });
      return seen == expected && undecided_runs() == model_->with(JobStatus::running);
    });
    ASSERT_EQ(seen, expected);
    ASSERT_EQ(undecided_runs(), model_->with(JobStatus::running));

    std::set<fs::path> files;
    for (const Job& job : jobs) {
      EXPECT_GE(job.version, std::exchange(versions_[job.id], job.version));
      EXPECT_EQ(job.finished_at.has_value(), has_ended(job.status));
      EXPECT_EQ(job.error.has_value(), job.status == failed);
      if (job.status == succeeded) {
        EXPECT_EQ(read_file(*files.insert(job.file).first), job.request);
      }
    }
    EXPECT_EQ(std::set<fs::path>(fs::directory_iterator(in_queue("results")), {}), files);
  }

  std::optional<Model> model_;
  std::map<std::string, std::string> keys_;  // To the jobs that they made.
  std::map<std::string, std::int64_t> versions_;

  std::mutex mutex_;
  std::condition_variable_any decided_;
  std::map<std::string, std::optional<Outcome>> runs_;
};

TEST_F(QueueModelTest, AgreesWithTheModelAfterEveryStep) {
  for_cases(5, [&](Chance& chance) {
    begin(/*width=*/chance.between(1, 2));
    for (int count = 0; count < 80 && !HasFailure(); ++count) step(chance);
  });
}

}  // namespace
}  // namespace kinevox
