#include "jobs/job_attempt.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "jobs/private_files.h"
#include "jobs/worker_lost.h"

namespace kinevox {
namespace {

constexpr std::size_t kMaxRemarks = 100;

void add_remark(std::vector<std::string>& remarks, const std::string& text) {
  if (remarks.size() < kMaxRemarks && std::ranges::find(remarks, text) == remarks.end()) remarks.push_back(text);
}

JobProgress finite(JobProgress progress) {
  if (progress.fraction && !std::isfinite(*progress.fraction)) progress.fraction.reset();
  if (progress.eta_seconds && !std::isfinite(*progress.eta_seconds)) progress.eta_seconds.reset();
  return progress;
}

JobEvents events_for(const std::string& id, JobBoard& board) {
  const auto update = [&id, &board](const std::function<void(Job&)>& change) { board.update(id, change); };
  return {.progress = [=](const JobProgress& now) { update([&](Job& job) { job.progress = finite(now); }); },
          .routed = [=](const std::string& json) { update([&](Job& job) { job.route = json; }); },
          .note = [=](const std::string& text) { update([&](Job& job) { add_remark(job.notes, text); }); },
          .warning = [=](const std::string& text) { update([&](Job& job) { add_remark(job.warnings, text); }); },
          .preview =
              [=](const std::string& jpeg) {
                update([picture = std::make_shared<const std::string>(jpeg)](Job& job) { job.preview = picture; });
              }};
}

}  // namespace

Attempt attempt_job(JobRunner& runner, const Job& job, const std::filesystem::path& draft, JobBoard& board,
                    const std::stop_token& stop) {
  try {
    const Descriptor output = job.extension.empty() ? Descriptor() : new_private_file(draft);
    Attempt attempt{.result = runner.run(job, output.get(), stop, events_for(job.id, board))};
    if (output) {
      sync_to_disk(draft);
      attempt.file_bytes = size_of(draft);
    }
    return attempt;
  } catch (const WorkerLost& lost) {
    return {.error = lost.details(), .worker_lost = true};
  } catch (const std::exception& exception) {
    return {.error = as_error(exception).details()};
  } catch (...) {
    return {.error = as_error(std::runtime_error("an exception of no known type")).details()};
  }
}

}  // namespace kinevox
