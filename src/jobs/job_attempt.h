// One run of a job.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

#include "jobs/job_board.h"

namespace kinevox {

struct Attempt {
  std::string result;
  std::int64_t file_bytes = 0;
  std::optional<Error::Details> error;
  bool worker_lost = false;
  bool shut_down = false;  // The server was stopping, so an error is no fault of the job's.
};

// Runs the job into `draft`, which is on the disk unless there is an error, and shows its events on the board. It
// never throws.
Attempt attempt_job(JobRunner& runner, const Job& job, const std::filesystem::path& draft, JobBoard& board,
                    const std::stop_token& stop);

}  // namespace kinevox
