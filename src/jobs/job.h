// A request that the queue has accepted, and what has become of it. What the queue need not understand is JSON text.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace kinevox {

enum class JobStatus { queued, running, succeeded, failed, cancelled };

std::string_view to_string(JobStatus status);
std::optional<JobStatus> parse_job_status(std::string_view name);

inline bool has_ended(JobStatus status) { return status != JobStatus::queued && status != JobStatus::running; }

// A lane runs one job for each device. All that make clips or images share one, since each takes a whole device.
std::string lane_of(const std::string& kind);

struct JobProgress {
  std::string phase;  // Empty until the runner reports one.
  std::int64_t step = 0;
  std::int64_t steps = 0;          // Of the phase; 0 if unknown.
  std::optional<double> fraction;  // Of the whole job, from 0 to 1.
  std::optional<double> eta_seconds;
  std::string detail;  // For a person, such as who holds the lease.
  int part = 0;        // Of `parts`, from 0. The phases begin again with each.
  int parts = 1;

  bool operator==(const JobProgress&) const = default;
};

struct Job {
  std::string id;    // Also a cursor for listing, even after the job is deleted.
  std::string kind;  // Such as "speech", "video" or "pull".
  JobStatus status = JobStatus::queued;
  std::int64_t version = 1;  // Grows with every change, also across restarts. Below 2^53.

  std::string request = "{}";       // JSON. Abridged, unless the Queue says otherwise.
  std::vector<std::string> inputs;  // The ids of the uploads that it reads.
  std::string extension;            // Of the result's file, with no dot. Empty if the job makes none.

  std::string turn;             // Its lane runs in the order of these. It is the job's id, or after a move another's.
  std::optional<int> position;  // While queued: how many jobs of its lane come first, the running ones included.
  std::shared_ptr<const std::string> preview;  // While running: a JPEG of what it is making, once there is one.
  JobProgress progress;                        // While running. A queued job may have a detail.
  bool cancelling = false;                     // A cancel is accepted, and the runner has yet to stop.
  int attempts = 0;                            // Runs begun, less those that an orderly shutdown ended.
  int workers_lost = 0;                        // Runs ended by the worker's death,
  int interruptions = 0;                       // and by the server's.

  std::string route = "null";  // JSON.
  std::vector<std::string> notes;
  std::vector<std::string> warnings;

  std::string result = "null";          // JSON, once succeeded.
  std::filesystem::path file;           // Once succeeded, if it has an extension.
  std::int64_t file_bytes = 0;          //
  std::optional<Error::Details> error;  // Once failed.

  double created_at = 0;  // In seconds since 1970.
  std::optional<double> started_at;
  std::optional<double> finished_at;
};

}  // namespace kinevox
