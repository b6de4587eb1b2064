// A job that a server does for this command. It and its uploads are deleted with this object, or on Ctrl-C, unless the
// server then has the only copy of the result.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "base/interrupt.h"
#include "cli/client/job_watch.h"

namespace kinevox {

class RemoteJob {
 public:
  explicit RemoteJob(const ServerClient& server) : server_(server) {}
  ~RemoteJob();

  // Gives the upload's id, which is the same for the same file. `field` is to blame if the file cannot be sent.
  std::string upload(const std::string& field, const std::filesystem::path& file);

  // What the server would make of these fields.
  nlohmann::ordered_json dry_run(nlohmann::ordered_json fields) const;

  void submit(const nlohmann::ordered_json& fields);

  // Waits for the job, and gives its result to `store`, which must put all that is wanted of it on the disk.
  void collect(StatusLine& status, const std::function<void(nlohmann::ordered_json result)>& store);

  // For `store`: the job's own file, or what else its `route` gives; and an upload that it has made.
  void save_content(int descriptor, const std::string& name, const std::string& route = "/content") const;
  void save_upload(const std::string& id, int descriptor, const std::string& name);

  // A message of the server's, with the user's paths in the place of the uploads' ids.
  std::string reword(std::string message) const;

 private:
  nlohmann::ordered_json call(const ServerCall& call) const;
  std::string create(const ServerCall& post);
  void discard(std::string_view under = "/");
  void abandon();

  const ServerClient& server_;
  std::string id_;
  std::map<std::string, std::string> files_;  // By id.

  std::mutex mutex_;  // Ctrl-C comes on another thread.
  std::condition_variable created_;
  bool creating_ = false;
  std::set<std::string> to_delete_;  // The server's paths.
  InterruptCleanup cleanup_{[this] { abandon(); }};
};

}  // namespace kinevox
