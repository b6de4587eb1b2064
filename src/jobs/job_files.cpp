#include "jobs/job_files.h"

#include <fmt/core.h>

#include <array>
#include <system_error>

#include "jobs/job_record.h"
#include "jobs/private_files.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;

constexpr std::array kEndings = {JobStatus::succeeded, JobStatus::failed, JobStatus::cancelled};
constexpr const char* kKeptSuffix = ".kept";

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool read_receipt(const fs::path& path, Job& job) {
  try {
    return decode_record(read_file(path), job);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

JobFiles::JobFiles(const fs::path& folder)
    : work_(private_folder(folder / "work")), results_(private_folder(folder / "results")) {}

fs::path JobFiles::kept_folder(const fs::path& home, const std::string& id) {
  return home / "queue" / "work" / (id + kKeptSuffix);
}

void JobFiles::keep(Job& job) const {
  if (is_file(draft(job))) {
    job.file = draft(job);
    private_folder(results_);  // Its owner may have deleted it to make room.
    fs::rename(draft(job), result(job));
  }
  job.file = result(job);
  sync_to_disk(results_);
}

void JobFiles::leave_receipt(const Job& job) const {
  const fs::path unnamed = work_ / (job.id + ".receipt");
  std::error_code ignored;
  try {
    write_all(new_private_file(unnamed).get(), encode_record(job), unnamed.string());
  } catch (const Error&) {
    if (is_file(receipt(job, job.status))) return;  // An earlier one says more.
  }
  fs::rename(unnamed, receipt(job, job.status), ignored);
}

bool JobFiles::recover(Job& job) const {
  const bool kept = !job.extension.empty() && is_file(result(job));
  for (const JobStatus status : kEndings) {
    const bool success = status == JobStatus::succeeded;
    if (!is_file(receipt(job, status)) && !(success && kept)) continue;
    if (success && !job.extension.empty() && !kept && !is_file(draft(job))) continue;
    job.status = status;
    job.error.reset();
    if (!read_receipt(receipt(job, status), job)) mark_unreadable(job);
    if (success) job.file_bytes = size_of(kept ? result(job) : draft(job));
    return true;
  }
  return false;
}

void JobFiles::clear_work(const Job& job) const {
  std::error_code ignored;
  for (const JobStatus status : kEndings) fs::remove(receipt(job, status), ignored);
  fs::remove(draft(job), ignored);
  if (has_ended(job.status)) fs::remove_all(work_ / (job.id + kKeptSuffix), ignored);
}

void JobFiles::tidy(const std::function<bool(const std::string& id)>& wanted) const {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(work_, ignored)) {
    if (!wanted(entry.path().stem().string())) fs::remove_all(entry.path(), ignored);
  }
}

fs::path JobFiles::receipt(const Job& job, JobStatus status) const {
  return work_ / fmt::format("{}.{}", job.id, to_string(status));
}

}  // namespace kinevox
