// A job's files. Its output grows in work/ and moves to results/ once whole, so a file there proves a success.
//
// Before the database hears how a job ended, a receipt in work/ says so. Its name gives the status, which holds even
// on a disk too full for its content.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "base/files.h"
#include "jobs/job.h"

namespace kinevox {

class JobFiles {
 public:
  explicit JobFiles(const std::filesystem::path& folder);

  std::filesystem::path draft(const Job& job) const { return work_ / (job.id + ".part"); }
  std::filesystem::path result(const Job& job) const { return results_ / (job.id + "." + job.extension); }

  // What speech that is made line by line leaves beside its result, also if it fails.
  std::filesystem::path lines(const std::string& id) const { return results_ / (id + ".lines"); }

  // As a Run has it, for the queue in `home`.
  static std::filesystem::path kept_folder(const std::filesystem::path& home, const std::string& id);

  // Moves the draft, if there still is one, to results/. Even if it throws, `job.file` says where the output is.
  void keep(Job& job) const;

  // As far as the disk allows. It never throws.
  void leave_receipt(const Job& job) const;

  // If the files show that a job has ended, makes `job` say how, and gives true.
  bool recover(Job& job) const;

  // Deletes the job's files in work/, and its kept folder if it has ended. It never throws: tidy() makes up for a
  // failure.
  void clear_work(const Job& job) const;

  // Does so for every job but those that are `wanted`.
  void tidy(const std::function<bool(const std::string& id)>& wanted) const;

 private:
  std::filesystem::path receipt(const Job& job, JobStatus status) const;

  std::filesystem::path work_;
  std::filesystem::path results_;
};

}  // namespace kinevox
