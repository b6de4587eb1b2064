#include "jobs/job_board.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "jobs/ids.h"
#include "jobs/job_table.h"

namespace kinevox {
namespace {

constexpr double kLongestWait = 1e8;  // Seconds. More could overflow the clock.

}  // namespace

bool matches(const JobQuery& query, const Job& job) {
  return (!query.status || *query.status == job.status) && (!query.kind || *query.kind == job.kind);
}

JobBoard::JobBoard(std::map<JobStatus, std::int64_t> counts) : counts_(std::move(counts)) {
  for (int i = 0; i <= static_cast<int>(JobStatus::cancelled); ++i) counts_.try_emplace(static_cast<JobStatus>(i), 0);
}

Job JobBoard::add(Job job) {
  const std::lock_guard lock(mutex_);
  std::vector<Job*>& lane = lanes_[job.kind];
  job.position = static_cast<int>(lane.size());
  ++counts_[job.status];
  lane.push_back(&(jobs_[job.id] = job));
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
  if (has_ended(job.status) && !has_ended(before)) leave_lane(job);
  changed_.notify_all();
}

void JobBoard::leave_lane(const Job& job) {
  std::vector<Job*>& lane = lanes_[job.kind];
  for (auto behind = lane.erase(std::ranges::find(lane, &job)); behind != lane.end(); ++behind) {
    (*behind)->position = static_cast<int>(behind - lane.begin());
    ++(*behind)->version;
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

std::vector<std::string> JobBoard::kinds() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> kinds;
  for (const auto& [kind, lane] : lanes_) {
    if (!lane.empty()) kinds.push_back(kind);
  }
  return kinds;
}

std::map<JobStatus, std::int64_t> JobBoard::counts() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

std::optional<std::string> JobBoard::next(const std::string& kind, const std::stop_token& stop) const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] { return lanes_.contains(kind) && !lanes_.at(kind).empty(); });
  if (stop.stop_requested()) return std::nullopt;
  return lanes_.at(kind).front()->id;
}

void JobBoard::wait(const std::string& id, const std::function<bool(const Job&)>& ready, double seconds,
                    const std::stop_token& stop) const {
  const std::chrono::duration<double> time(seconds > 0 ? std::min(seconds, kLongestWait) : 0);
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop, std::chrono::ceil<std::chrono::milliseconds>(time), [&] {
    const auto found = jobs_.find(id);
    return found == jobs_.end() || has_ended(found->second.status) || ready(found->second);
  });
}

}  // namespace kinevox
