// Every change of a job's status, one at a time: first on the disk, then on the board where clients see it.
// Thread-safe.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "jobs/job_attempt.h"
#include "jobs/job_board.h"
#include "jobs/job_files.h"
#include "jobs/job_table.h"

namespace kinevox {

class JobLedger {
 public:
  // Takes up what the last server left.
  JobLedger(JobTable& table, JobFiles& files, JobBoard& board, Uploads& uploads);

  // Without its request.
  std::optional<Job> find(const std::string& id) const;

  void check_room(int max_unfinished) const;

  // The job, which is the key's earlier one if it is `replayed`.
  Submission accept(const NewJob& request, int max_unfinished);

  // The job, now running and with its request; none if it has ended or been overtaken instead. A cancel will request
  // `stop`. Throws, and leaves the job queued, on a fault that may pass, such as another program's lock on the
  // database.
  std::optional<Job> begin(const std::string& id, const std::stop_source& stop);
  void finish(const std::string& id, const Attempt& attempt);

  // As the Queue's.
  void move(const Job& job, const std::optional<std::string>& before);

  // Ends a queued job, and asks a running one to stop.
  void cancel(const std::string& id);

  // Ends the job if its runner is still at it.
  void erase(const std::string& id);

  // Tries again to record the ends that the database did not take.
  void catch_up();

 private:
  void take_up(Job job);
  void requeue(Job job);
  void fail(Job job, Error::Details error);
  void end(Job job);
  std::optional<ErrorCode> record(Job& job);
  void show(const Job& job);

  JobTable& table_;
  JobFiles& files_;
  JobBoard& board_;
  Uploads& uploads_;
  std::mutex mutex_;
  std::string last_id_;
  std::map<std::string, std::stop_source> running_;
};

}  // namespace kinevox
