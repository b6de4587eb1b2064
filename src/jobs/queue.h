// The durable queue. It knows no HTTP and no models: a JobRunner does the work. Thread-safe.
//
// Each job has a lane, first in, first out unless it is moved. Whenever the process is killed, every accepted job still
// ends exactly once. The const methods never wait for the disk's sync or for a running job. Only the runner, submit(),
// replay() and unabridged() have a job's whole request, so nothing else takes longer for a long one.
//
//   Store store(data_folder());
//   Uploads uploads(store);
//   Queue queue(store, uploads, runner, {});
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "jobs/change_log.h"
#include "jobs/job.h"
#include "jobs/page.h"
#include "jobs/store.h"
#include "jobs/uploads.h"

namespace kinevox {

// What a running job tells its watchers. They are cheap, and may be called from any thread until run() returns.
struct JobEvents {
  std::function<void(const JobProgress&)> progress;
  std::function<void(const std::string& json)> routed;
  std::function<void(const std::string&)> note;     // A repeated one is dropped, as are those past 100,
  std::function<void(const std::string&)> warning;  // and so is this.
  std::function<void(const std::string& jpeg)> preview;
};

class JobRunner {
 public:
  virtual ~JobRunner() = default;

  // Does the job, on a thread of its own, and gives its result as JSON. `output` is an empty regular file that stays
  // the queue's, or -1 if the job has no extension. It throws, soon, once `stop` is requested. After WorkerLost the job
  // is tried again; any other exception fails it.
  virtual std::string run(const Job& job, int output, std::stop_token stop, const JobEvents& events) = 0;

  // How many jobs of a lane may run at once, for now. It is asked again and again while one waits, so it must be quick.
  virtual int width(const std::string& /*lane*/) const { return 1; }
};

struct QueueSettings {
  int max_unfinished = 1000;             // Queued and running jobs, of all kinds.
  std::optional<double> retention_days;  // From a job's end, and from an upload's arrival. None keeps them.
};

struct Idempotency {
  std::string key;
  std::string digest;  // Of the request as the client sent it.
};

struct NewJob {
  std::string kind;
  std::string request;              // JSON.
  std::string extension;            // Lower-case letters and digits. Empty if the job makes no file.
  std::vector<std::string> inputs;  // Uploads, which then stay readable until the job ends.
  std::string route = "null";       // JSON.
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  std::optional<Idempotency> idempotency;
  std::optional<std::string> abridged;  // JSON that stands in for a long request wherever that is not needed.
};

struct Submission {
  Job job;
  bool replayed = false;  // The key was known, and this is the job that it made.
};

struct JobQuery {
  PageQuery page;
  std::vector<JobStatus> statuses;  // Any of these, or with none any at all.
  std::vector<std::string> kinds;   // Likewise.
  std::string words;                // Each is in the request's `prompt` or `text`, in any case.
};

class Queue {
 public:
  static constexpr int kMaxWorkersLost = 3;
  static constexpr int kMaxInterruptions = 10;

  // Takes up what the last server left, and starts to run it. The three references must outlive the queue.
  Queue(Store& store, Uploads& uploads, JobRunner& runner, const QueueSettings& settings);
  ~Queue();

  // The job is on the disk when this returns. Throws `busy` if the queue is full, `conflict` if the key came before
  // with another digest, `not_found` for an absent input, and `disk_full`.
  Submission submit(const NewJob& job);

  // Throws `busy` if submit() would now, which saves preparing a job in vain.
  void check_room() const;

  // The job that this key made, if it still exists. Throws `conflict` if it came with another digest.
  std::optional<Job> replay(const Idempotency& idempotency) const;

  // Throws `not_found`, as do wait(), move(), cancel() and remove().
  Job get(const std::string& id) const;

  Job unabridged(Job job) const;

  Page<Job> list(const JobQuery& query) const;

  // Of the stored jobs, with every status present.
  std::map<JobStatus, std::int64_t> counts() const;

  // The job, once its version is not `seen` or it has ended; or as it is after `seconds`, or on `stop`.
  Job wait(const std::string& id, std::int64_t seen, double seconds, const std::stop_token& stop = {}) const;

  // For following every job: all the unfinished ones, to start from.
  Changes watch() const;

  // The jobs that have changed or been deleted since, once there are any, or after `seconds`, or on `stop`. Nothing if
  // too much has happened to tell, and the caller must start again.
  std::optional<Changes> changes(std::int64_t cursor, double seconds, const std::stop_token& stop = {}) const;

  // Puts a queued job just before another queued one of its lane, or last. Anything else is a `conflict`.
  Job move(const std::string& id, const std::optional<std::string>& before);

  // An unfinished job will end as cancelled, even after a crash; one that has ended is returned as it is. It gives a
  // running job a few seconds to stop, so the answer is `cancelled` unless the runner is slow.
  Job cancel(const std::string& id);

  // Cancels the job if it is unfinished, then deletes it and its file.
  void remove(const std::string& id);

  // An orderly shutdown, which the destructor also does: running jobs are stopped and queued again, and none starts.
  // Everything else still works.
  void stop();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace kinevox
