// The jobs about which memory knows more than the database: the unfinished ones, and any whose end is not yet
// recorded. It holds no requests, which can be long, and never touches the disk. Thread-safe.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "jobs/queue.h"

namespace kinevox {

// In its status and its kind.
bool matches(const JobQuery& query, const Job& job);

class JobBoard {
 public:
  // `counts` are of the jobs that will never be on the board.
  explicit JobBoard(std::map<JobStatus, std::int64_t> counts);

  // Puts a queued job last in its lane, and gives it with its position.
  Job add(Job job);

  // Changes a job and its version, if it is here. When it ends, those behind it move up.
  void update(const std::string& id, const std::function<void(Job&)>& change);

  // Gives queued jobs of one lane their new turns, and puts the lane in that order.
  void reorder(const std::vector<Job>& moved);

  void recorded(const std::string& id);  // The database has its end, so it leaves.
  void deleted(const Job& job);          // Of any ended job, here or not.

  std::optional<Job> find(const std::string& id) const;
  std::vector<std::string> page(const JobQuery& query) const;
  std::vector<std::string> unrecorded() const;
  std::vector<Job> queued(const std::string& lane) const;  // In order.
  std::vector<std::string> lanes() const;                  // Of the unfinished jobs.
  std::map<JobStatus, std::int64_t> counts() const;

  // Waits for the first queued job of a lane. None once `stop` is requested.
  std::optional<std::string> next(const std::string& lane, const std::stop_token& stop) const;
  bool is_next(const Job& job) const;

  // Waits until the job is `ready`, has ended or is not here.
  void wait(const std::string& id, const std::function<bool(const Job&)>& ready, double seconds,
            const std::stop_token& stop) const;

  // As the Queue's.
  Changes watch() const;
  std::optional<Changes> changes(std::int64_t cursor, double seconds, const std::stop_token& stop) const;

 private:
  const Job* first_queued(const std::string& lane) const;
  void renumber(const std::vector<Job*>& lane);

  mutable std::mutex mutex_;
  mutable std::condition_variable_any changed_;
  std::map<std::string, Job> jobs_;
  std::map<std::string, std::vector<Job*>> lanes_;  // The unfinished ones of jobs_, in order.
  std::map<JobStatus, std::int64_t> counts_;
  ChangeLog log_;
};

}  // namespace kinevox
