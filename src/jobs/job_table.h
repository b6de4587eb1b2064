// The jobs in the database. No call takes longer as ended jobs pile up. Thread-safe.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/queue.h"

namespace kinevox {

inline constexpr std::string_view kJobPrefix = "job_";

class JobTable {
 public:
  explicit JobTable(Store& store) : store_(store) {}

  void insert(const Job& job, const NewJob& given);
  void save(const Job& job) { save_all({job}); }
  void save_all(const std::vector<Job>& jobs);  // In one transaction.
  void erase(const std::string& id);

  // Without its request. A damaged row gives a job that has ended and says so.
  std::optional<Job> find(const std::string& id) const;

  // None if it is absent or damaged.
  std::optional<std::string> request(const std::string& id) const;
  std::optional<std::string> abridged_request(const std::string& id) const;

  // The request's `prompt` and `text`.
  std::string words(const std::string& id) const;

  // The job that the key made. Throws `conflict` if it came with another digest.
  std::optional<std::string> id_for(const Idempotency& idempotency) const;

  // A page for each of the query's statuses and kinds, one after another. Its words play no part.
  std::vector<std::string> pages(const JobQuery& query) const;

  std::vector<std::string> unfinished() const;  // With those whose status is damaged.
  std::vector<std::string> ended_before(double time, int limit) const;
  std::string last_id() const;
  std::map<JobStatus, std::int64_t> ended_counts() const;

 private:
  Store& store_;
};

}  // namespace kinevox
