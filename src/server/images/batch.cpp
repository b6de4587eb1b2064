#include "server/images/batch.h"

#include "base/log.h"
#include "server/http/failure.h"

namespace kinevox::images {
namespace {

constexpr double kWaitSeconds = 60;

}  // namespace

// The last goes first, so that none starts in the place of one that has been stopped.
Batch::~Batch() {
  for (auto id = ids_.rbegin(); id != ids_.rend(); ++id) {
    try {
      queue_.cancel(*id);
    } catch (const std::exception& exception) {  // It has been deleted, or the disk is full.
      log_event("cancel_failed", {{"job", *id}, {"error", to_string(as_error(exception).code())}});
    }
  }
}

Job Batch::finish(const std::string& id, const std::stop_token& stop) const {
  Job job = queue_.get(id);
  while (!has_ended(job.status) && !stop.stop_requested()) job = queue_.wait(id, job.version, kWaitSeconds, stop);
  if (job.status == JobStatus::succeeded) return job;
  const http::StatusError error = http::as_status_error(
      Error(job.error.value_or(Error::Details{.code = ErrorCode::cancelled, .cause = "The job was cancelled."})));
  // The queue has tried again where that could help. A client's retry would only make the earlier images anew.
  throw http::StatusError(error.status(), error.name(), error.details(), {{"x-should-retry", "false"}});
}

}  // namespace kinevox::images
