#include "jobs/job_ledger.h"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/log.h"
#include "base/utc.h"
#include "jobs/database.h"
#include "jobs/ids.h"
#include "jobs/job_record.h"
#include "jobs/private_files.h"

namespace kinevox {
namespace {

void log_unrecorded(const Job& job, ErrorCode code) {
  log_event("job_not_recorded", {{"job", job.id}, {"error", to_string(code)}});
}

Error queue_is_full(int max_unfinished) {
  return Error({.code = ErrorCode::busy,
                .cause = fmt::format("The queue is full: its limit is {} unfinished jobs.", max_unfinished),
                .remedy = "Try again when some have ended, or cancel some."});
}

Error not_queued(std::string field, std::string cause) {
  return Error({.code = ErrorCode::conflict,
                .field = std::move(field),
                .cause = std::move(cause),
                .remedy = "List the queued jobs, and move one before another of its lane."});
}

Error::Details too_many_interruptions() {
  return {.code = ErrorCode::internal,
          .cause = fmt::format("The server died {} times while it ran this job.", Queue::kMaxInterruptions),
          .remedy = "See the system's log for the reason, which is often a lack of memory, and submit the job again."};
}

}  // namespace

JobLedger::JobLedger(JobTable& table, JobFiles& files, JobBoard& board, Uploads& uploads)
    : table_(table), files_(files), board_(board), uploads_(uploads), last_id_(table.last_id()) {
  std::vector<Job> jobs;
  for (const std::string& id : table_.unfinished()) {
    if (std::optional<Job> job = table_.find(id)) jobs.push_back(std::move(*job));
  }
  std::ranges::sort(jobs, {}, &Job::turn);
  for (const Job& job : jobs) uploads_.hold_again(job.inputs);  // All, before the end of one can release any.
  for (Job& job : jobs) take_up(std::move(job));
  files_.tidy([&](const std::string& id) { return board_.find(id).has_value(); });
}

// Nothing is written for a job that goes on: its next start records the interruption.
void JobLedger::take_up(Job job) {
  // Versions were shown that were never stored, but fewer than one a microsecond.
  job.version = std::max(job.version + 1, static_cast<std::int64_t>(unix_seconds() * 1e6));
  Job queued = job;
  queued.status = JobStatus::queued;
  queued.interruptions += job.status == JobStatus::running ? 1 : 0;
  board_.add(queued);

  if (files_.recover(job) || has_ended(job.status)) {
    job.version = queued.version;
    end(std::move(job));
  } else if (job.cancelling) {
    job.status = JobStatus::cancelled;
    end(std::move(job));
  } else if (queued.interruptions >= Queue::kMaxInterruptions) {
    fail(std::move(queued), too_many_interruptions());
  } else if (job.status == JobStatus::running) {
    files_.clear_work(job);
    log_event("job_interrupted", {{"job", job.id}, {"interruptions", std::int64_t{queued.interruptions}}});
  }
}

std::optional<Job> JobLedger::find(const std::string& id) const {
  if (std::optional<Job> job = board_.find(id)) return job;
  std::optional<Job> job = table_.find(id);
  if (!job || !has_ended(job->status)) return std::nullopt;  // It is still being accepted.
  if (job->status == JobStatus::succeeded && !job->extension.empty()) {
    job->file = files_.result(*job);
    if (job->file_bytes == 0) job->file_bytes = size_of(job->file);  // Its record may be damaged.
  }
  return job;
}

void JobLedger::check_room(int max_unfinished) const {
  const std::map<JobStatus, std::int64_t> counts = board_.counts();
  if (counts.at(JobStatus::queued) + counts.at(JobStatus::running) >= max_unfinished) {
    throw queue_is_full(max_unfinished);
  }
}

Submission JobLedger::accept(const NewJob& request, int max_unfinished) {
  const std::lock_guard lock(mutex_);
  if (const auto id = request.idempotency ? table_.id_for(*request.idempotency) : std::nullopt) {
    if (std::optional<Job> job = find(*id)) return {.job = std::move(*job), .replayed = true};
  }
  check_room(max_unfinished);
  last_id_ = next_id(kJobPrefix, last_id_);
  Job job{.id = last_id_,
          .kind = request.kind,
          .inputs = request.inputs,
          .extension = request.extension,
          .turn = last_id_,
          .route = request.route,
          .notes = request.notes,
          .warnings = request.warnings,
          .created_at = unix_seconds()};
  uploads_.hold(job.inputs);
  try {
    table_.insert(job, request);
  } catch (...) {
    uploads_.release(job.inputs);
    throw;
  }
  log_event("job_queued", {{"job", job.id}, {"kind", job.kind}});
  return {.job = board_.add(std::move(job))};
}

std::optional<Job> JobLedger::begin(const std::string& id, const std::stop_source& stop) {
  const std::lock_guard lock(mutex_);
  std::optional<Job> job = board_.find(id);
  if (!job || !board_.is_next(*job)) return std::nullopt;
  try {
    std::optional<std::string> request = table_.request(id);
    if (!request) {
      mark_unreadable(*job);
      end(std::move(*job));
      return std::nullopt;
    }
    job->status = JobStatus::running;
    job->position.reset();
    job->progress = {};
    job->started_at = unix_seconds();
    ++job->attempts;
    table_.save(*job);  // Or a job that kills the server would never be counted out.
    show(*job);
    job->request = std::move(*request);
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    if (error.code() == ErrorCode::io && dynamic_cast<const DamagedDatabase*>(&exception) == nullptr) {
      board_.update(id, [&](Job& shown) { shown.progress.detail = error.what(); });
      throw;
    }
    fail(*board_.find(id), error.details());
    return std::nullopt;
  }
  running_.emplace(id, stop);
  log_event("job_started", {{"job", id}, {"kind", job->kind}, {"attempt", std::int64_t{job->attempts}}});
  return job;
}

void JobLedger::finish(const std::string& id, const Attempt& attempt) {
  const std::lock_guard lock(mutex_);
  running_.erase(id);
  std::optional<Job> job = board_.find(id);
  if (!job || has_ended(job->status)) {  // erase() did not wait.
    std::error_code ignored;
    std::filesystem::remove(files_.lines(id), ignored);
    return files_.clear_work({.id = id, .status = JobStatus::cancelled});
  }
  if (job->cancelling) {
    job->status = JobStatus::cancelled;
    end(std::move(*job));
  } else if (!attempt.error) {
    job->status = JobStatus::succeeded;
    job->result = attempt.result;
    job->file_bytes = attempt.file_bytes;
    end(std::move(*job));
  } else if (attempt.shut_down) {
    --job->attempts;
    requeue(std::move(*job));
  } else if (!attempt.worker_lost) {
    fail(std::move(*job), *attempt.error);
  } else if (++job->workers_lost < Queue::kMaxWorkersLost) {
    log_event("job_retried", {{"job", id}, {"workers_lost", std::int64_t{job->workers_lost}}});
    requeue(std::move(*job));
  } else {
    Error::Details error = *attempt.error;
    error.cause += fmt::format(" The job was tried {} times, and lost its worker each time.", job->workers_lost);
    fail(std::move(*job), std::move(error));
  }
}

// The lane keeps the same turns and deals them out anew, so a new job still comes last and a running one first.
void JobLedger::move(const Job& job, const std::optional<std::string>& before) {
  const std::lock_guard lock(mutex_);
  const std::vector<Job> was = board_.queued(lane_of(job.kind));
  const auto is_queued = [&](const std::string& id) { return std::ranges::count(was, id, &Job::id) > 0; };
  if (!is_queued(job.id)) throw not_queued("", "The job is not waiting in the queue.");
  if (before && !is_queued(*before)) throw not_queued("before", "That job is not waiting in the same lane.");
  if (before == job.id) return;

  std::vector<Job> order = was;
  const auto from = std::ranges::find(order, job.id, &Job::id);
  const auto to = before ? std::ranges::find(order, *before, &Job::id) : order.end();
  from < to ? std::rotate(from, from + 1, to) : std::rotate(to, from, from + 1);
  std::vector<Job> moved;
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (std::exchange(order[i].turn, was[i].turn) != was[i].turn) moved.push_back(order[i]);
  }
  if (moved.empty()) return;
  table_.save_all(moved);
  board_.reorder(moved);
}

void JobLedger::cancel(const std::string& id) {
  std::unique_lock lock(mutex_);
  std::optional<Job> job = board_.find(id);
  if (!job || has_ended(job->status) || job->cancelling) return;
  job->cancelling = true;
  table_.save(*job);
  if (job->status == JobStatus::queued) {
    job->status = JobStatus::cancelled;
    return end(std::move(*job));
  }
  board_.update(id, [](Job& shown) { shown.cancelling = true; });
  std::stop_source stop = running_.at(id);
  lock.unlock();  // The request runs the runner's callbacks.
  stop.request_stop();
}

// The file goes first, which makes room on a full disk, and leaves none that no row names.
void JobLedger::erase(const std::string& id) {
  const std::lock_guard lock(mutex_);
  std::optional<Job> job = find(id);
  if (!job) return;
  if (!has_ended(job->status)) {
    job->status = JobStatus::cancelled;
    end(*job);
  }
  if (!job->file.empty()) delete_file(job->file);
  delete_file(files_.lines(id));
  table_.erase(id);
  files_.clear_work(*job);
  board_.deleted(*job);
  log_event("job_deleted", {{"job", id}});
}

void JobLedger::catch_up() {
  for (const std::string& id : board_.unrecorded()) {
    const std::lock_guard lock(mutex_);
    std::optional<Job> job = board_.find(id);
    if (!job) continue;
    const std::filesystem::path file = job->file;
    ++job->version;
    if (const std::optional<ErrorCode> failure = record(*job); !failure) {
      board_.recorded(id);
    } else if (job->file != file) {
      show(*job);
    }
  }
}

void JobLedger::requeue(Job job) {
  files_.clear_work(job);
  job.status = JobStatus::queued;
  job.progress = {};
  job.preview.reset();
  try {
    table_.save(job);
  } catch (const std::exception& exception) {
    log_unrecorded(job, as_error(exception).code());  // A row that says `running` is queued again too.
  }
  show(job);
}

void JobLedger::fail(Job job, Error::Details error) {
  job.status = JobStatus::failed;
  job.error = std::move(error);
  end(std::move(job));
}

// It cannot fail: what the database does not take stays on the board, and in the receipt.
void JobLedger::end(Job job) {
  job.position.reset();
  job.progress = {};
  job.preview.reset();
  job.cancelling = false;
  job.finished_at = job.finished_at.value_or(unix_seconds());
  ++job.version;
  std::error_code ignored;
  if (job.status != JobStatus::succeeded) std::filesystem::remove(files_.draft(job), ignored);
  files_.leave_receipt(job);
  const std::optional<ErrorCode> failure = record(job);
  if (failure) log_unrecorded(job, *failure);
  uploads_.release(job.inputs);
  show(job);
  if (!failure) board_.recorded(job.id);
  log_event("job_ended", {{"job", job.id},
                          {"kind", job.kind},
                          {"status", to_string(job.status)},
                          {"error", job.error ? to_string(job.error->code) : std::string_view()}});
}

// Puts an ended job's file and row in place, or says why it could not.
std::optional<ErrorCode> JobLedger::record(Job& job) {
  try {
    if (job.status == JobStatus::succeeded && !job.extension.empty()) {
      files_.keep(job);
    }
    table_.save(job);
  } catch (const std::exception& exception) {
    return as_error(exception).code();
  }
  files_.clear_work(job);
  return std::nullopt;
}

void JobLedger::show(const Job& job) {
  board_.update(job.id, [&](Job& shown) { shown = job; });
}

}  // namespace kinevox
