#include "jobs/job_board.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "jobs/ids.h"
#include "jobs/job_table.h"

namespace kinevox {
namespace {

std::chrono::milliseconds wait_of(double seconds) {
  constexpr double kLongest = 1e8;  // More could overflow the clock.
  return std::chrono::ceil<std::chrono::milliseconds>(
      std::chrono::duration<double>(seconds > 0 ? std::min(seconds, kLongest) : 0));
}

}  // namespace

bool matches(const JobQuery& query, const Job& job) {
  const auto among = [](const auto& wanted, const auto& value) {
    return wanted.empty() || std::ranges::count(wanted, value) > 0;
  };
  return among(query.statuses, job.status) && among(query.kinds, job.kind);
}

JobBoard::JobBoard(std::map<JobStatus, std::int64_t> counts) : counts_(std::move(counts)) {
  for (int i = 0; i <= static_cast<int>(JobStatus::cancelled); ++i) counts_.try_emplace(static_cast<JobStatus>(i), 0);
}

Job JobBoard::add(Job job) {
  const std::lock_guard lock(mutex_);
  std::vector<Job*>& lane = lanes_[lane_of(job.kind)];
  job.position = static_cast<int>(lane.size());
  ++counts_[job.status];
  lane.push_back(&(jobs_[job.id] = job));
  log_.note(job.id);
  changed_.notify_all();
  return job;
}

void JobBoard::update(const std::string& id, const std::function<void(Job&)>& change) {
  const std::lock_guard lock(mutex_);
  const auto found = jobs_.find(id);
  if (found == jobs_.end()) return;
  Job& job = found->second;
  const JobStatus before = job.status;
  const std::int64_t version = job.version;
  change(job);
  job.version = std::max(job.version, version + 1);
  --counts_[before];
  ++counts_[job.status];
  log_.note(id);
  if (job.status != before && job.status != JobStatus::running) {
    std::vector<Job*>& lane = lanes_[lane_of(job.kind)];
    if (has_ended(job.status)) std::erase(lane, &job);
    renumber(lane);
  }
  changed_.notify_all();
}

void JobBoard::reorder(const std::vector<Job>& moved) {
  const std::lock_guard lock(mutex_);
  for (const Job& job : moved) jobs_.at(job.id).turn = job.turn;
  std::vector<Job*>& lane = lanes_.at(lane_of(moved.front().kind));
  std::ranges::sort(lane, {}, &Job::turn);
  renumber(lane);
  changed_.notify_all();
}

void JobBoard::renumber(const std::vector<Job*>& lane) {
  for (int position = 0; position < std::ssize(lane); ++position) {
    Job& job = *lane[position];
    if (job.status != JobStatus::queued || job.position == position) continue;
    job.position = position;
    ++job.version;
    log_.note(job.id);
  }
}

void JobBoard::recorded(const std::string& id) {
  const std::lock_guard lock(mutex_);
  jobs_.erase(id);
}

void JobBoard::deleted(const Job& job) {
  const std::lock_guard lock(mutex_);
  jobs_.erase(job.id);
  --counts_[job.status];
  log_.note(job.id);
  changed_.notify_all();
}

std::optional<Job> JobBoard::find(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> JobBoard::page(const JobQuery& query) const {
  const IdRange range = id_range(kJobPrefix, query.page);
  std::vector<std::string> ids;
  const auto take = [&](auto at, const auto& end) {
    for (; at != end && std::ssize(ids) < query.page.limit; ++at) {
      if (matches(query, at->second)) ids.push_back(at->first);
    }
  };
  const std::lock_guard lock(mutex_);
  if (query.page.newest_first) {
    take(std::make_reverse_iterator(jobs_.lower_bound(range.below)), jobs_.rend());
  } else {
    take(jobs_.upper_bound(range.above), jobs_.end());
  }
  return ids;
}

std::vector<std::string> JobBoard::unrecorded() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> ids;
  for (const auto& [id, job] : jobs_) {
    if (has_ended(job.status)) ids.push_back(id);
  }
  return ids;
}

std::vector<Job> JobBoard::queued(const std::string& lane) const {
  const std::lock_guard lock(mutex_);
  std::vector<Job> jobs;
  if (!lanes_.contains(lane)) return jobs;
  for (const Job* job : lanes_.at(lane)) {
    if (job->status == JobStatus::queued) jobs.push_back(*job);
  }
  return jobs;
}

std::vector<std::string> JobBoard::lanes() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names;
  for (const auto& [name, lane] : lanes_) {
    if (!lane.empty()) names.push_back(name);
  }
  return names;
}

std::map<JobStatus, std::int64_t> JobBoard::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

std::optional<std::string> JobBoard::next(const std::string& lane, const std::stop_token& stop) const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] { return first_queued(lane) != nullptr; });
  if (stop.stop_requested()) return std::nullopt;
  return first_queued(lane)->id;
}

bool JobBoard::is_next(const Job& job) const {
  const std::lock_guard lock(mutex_);
  const Job* first = first_queued(lane_of(job.kind));
  return first != nullptr && first->id == job.id;
}

const Job* JobBoard::first_queued(const std::string& lane) const {
  if (!lanes_.contains(lane)) return nullptr;
  const auto found = std::ranges::find(lanes_.at(lane), JobStatus::queued, &Job::status);
  return found == lanes_.at(lane).end() ? nullptr : *found;
}

void JobBoard::wait(const std::string& id, const std::function<bool(const Job&)>& ready, double seconds,
                    const std::stop_token& stop) const {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop, wait_of(seconds), [&] {
    const auto found = jobs_.find(id);
    return found == jobs_.end() || has_ended(found->second.status) || ready(found->second);
  });
}

Changes JobBoard::watch() const {
  const std::lock_guard lock(mutex_);
  Changes all{.cursor = log_.cursor()};
  for (const auto& [name, lane] : lanes_) {
    for (const Job* job : lane) all.ids.push_back(job->id);
  }
  return all;
}

std::optional<Changes> JobBoard::changes(std::int64_t cursor, double seconds, const std::stop_token& stop) const {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop, wait_of(seconds), [&] { return log_.cursor() != cursor; });
  return log_.since(cursor);
}

}  // namespace kinevox
