#include "jobs/queue.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <limits>
#include <list>
#include <mutex>
#include <set>
#include <stdexcept>
#include <system_error>
#include <thread>

#include "base/log.h"
#include "base/utc.h"
#include "jobs/ids.h"
#include "jobs/job_ledger.h"
#include "jobs/job_record.h"
#include "jobs/word_search.h"

namespace kinevox {
namespace {

constexpr double kCancelSeconds = 5;
constexpr double kDay = 24 * 60 * 60;
constexpr int kExpiredAtOnce = 1000;
constexpr int kSearchedAtOnce = 500;

QueueSettings checked(const QueueSettings& settings) {
  if (settings.max_unfinished < 1) {
    throw Error({.code = ErrorCode::invalid_request,
                 .cause = fmt::format("A queue of {} jobs could accept none.", settings.max_unfinished),
                 .remedy = "Allow at least 1."});
  }
  if (settings.retention_days && !(*settings.retention_days > 0)) {
    throw Error({.code = ErrorCode::invalid_request,
                 .cause = fmt::format("Results cannot be kept for {} days.", *settings.retention_days),
                 .remedy = "Give a time above 0, or none to keep them for good."});
  }
  return settings;
}

// Between rounds of chores, and between tries of a database that refuses.
void pause(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::seconds(2), [] { return false; });
}

Error no_such_job(const std::string& id) {
  return Error({.code = ErrorCode::not_found,
                .cause = is_id(kJobPrefix, id) ? fmt::format("There is no job {}.", id) : "That is not a job's id.",
                .remedy = "List the jobs to see those that exist."});
}

// The threads of one lane's running jobs. One thread uses it, and its destructor waits for them.
class Crew {
 public:
  // Until fewer than `width()` are at work, which may change by itself.
  void wait_for_room(const std::function<int()>& width, const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const int most = std::max(1, width());
      std::list<Hand> finished;
      std::unique_lock lock(mutex_);
      const auto has_room = [&] { return std::ranges::count(hands_, false, &Hand::done) < most; };
      if (!changed_.wait_for(lock, stop, std::chrono::milliseconds(100), has_room)) continue;
      for (auto hand = hands_.begin(); hand != hands_.end();) {
        if (const auto one = hand++; one->done) finished.splice(finished.end(), hands_, one);
      }
      return;
    }
  }

  // Throws if the system has no thread to give.
  void start(const std::function<void()>& work) {
    const std::lock_guard lock(mutex_);
    Hand& hand = hands_.emplace_back();
    hand.thread = std::jthread([this, &hand, work] {
      work();
      const std::lock_guard held(mutex_);
      hand.done = true;
      changed_.notify_all();
    });
    hand.done = false;
  }

 private:
  struct Hand {
    bool done = true;
    std::jthread thread;
  };

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Hand> hands_;
};

}  // namespace

struct Queue::Parts {
  Parts(Store& store, Uploads& uploads, JobRunner& runner, const QueueSettings& settings)
      : settings(checked(settings)), uploads(uploads), runner(runner), table(store), files(store.folder()) {}

  ~Parts() { stop(); }

  std::optional<Job> find(const std::string& id) const {
    std::optional<Job> job = ledger.find(id);
    if (!job) return std::nullopt;
    if (std::optional<std::string> request = table.abridged_request(id)) {
      job->request = std::move(*request);
      return job;
    }
    return ledger.find(id);  // The request is damaged, or the job has just been deleted.
  }

  // The first `limit` ids that the database or the board has for the query.
  std::vector<std::string> candidates(const JobQuery& query) const {
    std::set<std::string> all;
    for (std::string& id : board.page(query)) all.insert(std::move(id));
    for (std::string& id : table.pages(query)) all.insert(std::move(id));
    std::vector<std::string> ids(all.begin(), all.end());
    if (query.page.newest_first) std::ranges::reverse(ids);
    if (std::ssize(ids) > query.page.limit) ids.resize(query.page.limit);
    return ids;
  }

  void open_lane(const std::string& lane) {
    const std::lock_guard lock(threads_mutex);
    if (stopping.stop_requested() || lanes.contains(lane)) return;
    lanes.emplace(lane, std::thread([this, lane] { run_lane(lane); }));
  }

  void run_lane(const std::string& lane) {
    const std::stop_token shutdown = stopping.get_token();
    Crew crew;
    while (board.next(lane, shutdown)) {
      crew.wait_for_room([&] { return runner.width(lane); }, shutdown);
      const std::optional<std::string> id = board.next(lane, shutdown);
      const std::stop_source stop;
      std::optional<Job> job;
      try {
        if (id) job = ledger.begin(*id, stop);
      } catch (const Error&) {
        pause(shutdown);
      }
      if (!job) continue;
      try {
        crew.start([this, job = *job, stop] { run_job(job, stop); });
      } catch (const std::system_error&) {
        run_job(*job, stop);
      }
    }
  }

  void run_job(const Job& job, std::stop_source stop) {
    const std::stop_callback on_shutdown(stopping.get_token(), [&] { stop.request_stop(); });
    Attempt attempt = attempt_job(runner, job, files.draft(job), board, stop.get_token());
    attempt.shut_down = stopping.stop_requested();
    ledger.finish(job.id, attempt);
  }

  void do_chores() {
    const std::stop_token stop = stopping.get_token();
    for (bool failing = false; !stop.stop_requested(); pause(stop)) {
      ledger.catch_up();
      const std::optional<ErrorCode> failure = expire(stop);
      if (failure && !failing) log_event("retention_failed", {{"error", to_string(*failure)}});
      failing = failure.has_value();
    }
  }

  // Deletes what is past its retention. One thing that cannot be deleted does not save the others.
  std::optional<ErrorCode> expire(const std::stop_token& stop) {
    std::optional<ErrorCode> failure;
    const auto attempt = [&](const std::function<void()>& step) {
      try {
        if (!stop.stop_requested()) step();
      } catch (const std::exception& exception) {
        failure = as_error(exception).code();
      }
    };
    const double now = unix_seconds();
    const double before = now - settings.retention_days.value_or(std::numeric_limits<double>::infinity()) * kDay;
    attempt([&] { uploads.sweep(before, now - kDay, stop); });
    attempt([&] {
      for (const std::string& id : table.ended_before(before, kExpiredAtOnce)) {
        if (!board.find(id)) attempt([&] { ledger.erase(id); });
      }
    });
    return failure;
  }

  void stop() {
    stopping.request_stop();
    const std::lock_guard joining(joining_mutex);
    std::map<std::string, std::thread> threads;
    {
      const std::lock_guard lock(threads_mutex);
      threads.swap(lanes);
    }
    for (auto& [lane, thread] : threads) thread.join();
    if (chores.joinable()) chores.join();
    ledger.catch_up();
  }

  const QueueSettings settings;
  Uploads& uploads;
  JobRunner& runner;
  JobTable table;
  JobFiles files;
  JobBoard board{table.ended_counts()};
  JobLedger ledger{table, files, board, uploads};

  std::stop_source stopping;
  std::mutex threads_mutex;  // For lanes. A submit may take it while stop() waits for a runner.
  std::mutex joining_mutex;
  std::map<std::string, std::thread> lanes;
  std::thread chores;
};

Queue::Queue(Store& store, Uploads& uploads, JobRunner& runner, const QueueSettings& settings)
    : parts_(std::make_unique<Parts>(store, uploads, runner, settings)) {
  for (const std::string& lane : parts_->board.lanes()) parts_->open_lane(lane);
  parts_->chores = std::thread([parts = parts_.get()] { parts->do_chores(); });
}

Queue::~Queue() = default;

Submission Queue::submit(const NewJob& job) {
  if (job.kind.empty() || !is_plain_word(job.kind) || !is_plain_word(job.extension) || !is_json(job.request)) {
    throw as_error(std::invalid_argument("a job needs a plain kind and extension, and a request in JSON"));
  }
  parts_->open_lane(lane_of(job.kind));
  Submission submission = parts_->ledger.accept(job, parts_->settings.max_unfinished);
  if (submission.replayed) return {.job = unabridged(std::move(submission.job)), .replayed = true};
  submission.job.request = job.request;
  return submission;
}

void Queue::check_room() const { parts_->ledger.check_room(parts_->settings.max_unfinished); }

std::optional<Job> Queue::replay(const Idempotency& idempotency) const {
  const std::optional<std::string> id = parts_->table.id_for(idempotency);
  std::optional<Job> job = id ? parts_->find(*id) : std::nullopt;
  return job ? std::optional(unabridged(std::move(*job))) : std::nullopt;
}

Job Queue::get(const std::string& id) const {
  std::optional<Job> job = parts_->find(id);
  if (!job) throw no_such_job(id);
  return std::move(*job);
}

Job Queue::unabridged(Job job) const {
  if (std::optional<std::string> request = parts_->table.request(job.id)) job.request = std::move(*request);
  return job;
}

// A candidate may have changed or gone by the time that it is read, so one round is not always enough.
Page<Job> Queue::list(const JobQuery& query) const {
  Page<Job> page;
  const WordSearch search(query.words);
  JobQuery rest = query;
  if (!search.empty() && rest.page.limit > 0) rest.page.limit = kSearchedAtOnce;
  while (true) {
    const std::vector<std::string> ids = parts_->candidates(rest);
    for (const std::string& id : ids) {
      if (!search.empty() && !search.finds(parts_->table.words(id))) continue;
      std::optional<Job> job = parts_->find(id);
      if (!job || !matches(query, *job)) continue;
      page.has_more = std::ssize(page.items) == query.page.limit;
      if (page.has_more) return page;
      page.items.push_back(std::move(*job));
    }
    if (std::ssize(ids) < rest.page.limit) return page;
    rest.page.after = ids.back();
  }
}

std::map<JobStatus, std::int64_t> Queue::counts() const { return parts_->board.counts(); }

Job Queue::wait(const std::string& id, std::int64_t seen, double seconds, const std::stop_token& stop) const {
  const auto changed = [seen](const Job& job) { return job.version != seen; };
  parts_->board.wait(id, changed, seconds, stop);
  return get(id);
}

Changes Queue::watch() const { return parts_->board.watch(); }

std::optional<Changes> Queue::changes(std::int64_t cursor, double seconds, const std::stop_token& stop) const {
  return parts_->board.changes(cursor, seconds, stop);
}

Job Queue::move(const std::string& id, const std::optional<std::string>& before) {
  parts_->ledger.move(get(id), before);
  return get(id);
}

Job Queue::cancel(const std::string& id) {
  parts_->ledger.cancel(id);
  const auto only_its_end = [](const Job&) { return false; };
  parts_->board.wait(id, only_its_end, kCancelSeconds, {});
  return get(id);
}

void Queue::remove(const std::string& id) {
  cancel(id);
  parts_->ledger.erase(id);
}

void Queue::stop() { parts_->stop(); }

}  // namespace kinevox
