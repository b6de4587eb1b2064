// Files that clients have sent, for requests to name by id. Thread-safe.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "jobs/page.h"
#include "jobs/store.h"

namespace kinevox {

struct UploadLabel {
  std::string name;        // The client's. It is only ever text, never a path.
  std::string purpose;     // The client's.
  bool temporary = false;  // It came for one request: it is not listed, and goes when its job ends, or after a day.
};

struct Upload {
  std::string id;
  UploadLabel label;
  std::int64_t bytes = 0;
  double created_at = 0;  // In seconds since 1970.
};

class Uploads {
 public:
  // Empties the spool folder.
  explicit Uploads(Store& store);

  // Where to write a file as it arrives.
  std::filesystem::path spool_folder() const;

  // Moves a whole file out of spool_folder(). It is on the disk when this returns.
  Upload adopt(const std::filesystem::path& spooled, const UploadLabel& label);

  // As adopt(), for a temporary copy of another server's upload under the same id, and with a hold on it. If a job has
  // brought it already, that copy is held and `spooled` is left.
  void hold_copy(const std::string& id, const std::filesystem::path& spooled);

  // A temporary upload with the content of a file in the store, such as a job's result, which it outlasts. The two
  // share their space where the file system allows. Throws `not_found` if the file has gone.
  Upload link(const std::filesystem::path& file);

  // A temporary upload that stands for a file of the user's, which is read in place and never changed or deleted.
  Upload refer(const std::filesystem::path& file);

  std::optional<Upload> find(const std::string& id) const;
  Page<Upload> list(const PageQuery& query) const;

  // Where the content is, while the upload exists or is held. Throws `not_found` for what is not an upload's id.
  std::filesystem::path path(const std::string& id) const;

  // False if there is no such upload. The content stays until every hold on it is released.
  bool remove(const std::string& id);

  // Keeps the content of all of `ids`, or throws `not_found` and keeps none. The queue holds its jobs' inputs.
  void hold(const std::vector<std::string>& ids);

  // The same, for a job from before a restart, whose inputs may have been removed since it was accepted.
  void hold_again(const std::vector<std::string>& ids);

  // Undoes a hold. A temporary upload goes with its last hold. Never throws: sweep() makes up for a failure.
  void release(const std::vector<std::string>& ids);

  // Removes the uploads made before these times, and whatever a crash left. The queue calls it.
  void sweep(double kept_before, double temporary_before, const std::stop_token& stop = {});

 private:
  Upload enter(const std::filesystem::path& spooled, const UploadLabel& label);
  void insert(const std::filesystem::path& spooled, const Upload& upload);
  void purge(const std::string& id);

  Store& store_;
  std::filesystem::path folder_;
  std::mutex mutex_;  // For holds_ and every change. Readers do not take it.
  std::map<std::string, int> holds_;
  std::string last_id_;
  std::atomic<bool> may_have_strays_ = true;  // Files with no row.
};

}  // namespace kinevox
