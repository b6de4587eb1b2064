// The one generation that the client may have at a time. It runs on a thread of its own, which submits its jobs,
// follows them and puts their files in the application's folder. So it goes on when the client leaves, and the next
// server takes it up under the same id.
#pragma once

#include <condition_variable>
#include <exception>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "server/inputs.h"
#include "server/services.h"

namespace kinevox::desktop {

struct Generation {
  enum class Status { idle, running, complete, cancelled, error };

  Status status = Status::idle;
  std::string id;                    // Empty until its work has begun.
  std::vector<std::string> jobs;     // Several only for images, and none for a prompt.
  std::vector<std::string> results;  // The path for each job's file; or the enhanced prompt, once there is one.
  bool images = false;
  bool cloud = false;

  // The rest does not outlast the server.
  bool cancelling = false;
  int finished = 0;      // Of the jobs,
  JobProgress progress;  // and how far the next has come.
  std::string report;    // The last job's result.
};

std::string_view to_string(Generation::Status status);

// Thread-safe.
class Slot {
 public:
  // These run on the slot's thread, perhaps after the request has ended, so they must own what they use of it.
  using Prepare = std::function<std::vector<NewJob>(Inputs& inputs, const std::stop_token& stop)>;
  using Rewrite = std::function<std::string(const VideoEvents& events, const Run& run)>;

  Slot(const Services& services, std::filesystem::path record, std::filesystem::path outputs);

  // Each gives the generation once it is complete or cancelled, and otherwise throws its error, or a 409 if there is
  // one already. `client` ends only the wait. The files' names start with `prefix`.
  Generation make(const std::string& prefix, Prepare prepare, const std::stop_token& client);
  Generation rewrite(Rewrite rewrite, const std::stop_token& client);

  Generation current() const;

  // The generation, if one is running.
  std::optional<Generation> cancel();

 private:
  struct Turn {
    Generation generation;
    std::stop_source stop;     // On a cancel, and when the server stops.
    std::exception_ptr error;  // Its one waiter takes it.
  };

  using Work = std::function<void(Turn& turn)>;

  std::shared_ptr<Turn> begin(Generation generation, Work work);
  Generation await(Turn& turn, const std::stop_token& client);
  void carry_out(Turn& turn, const Work& work, const std::shared_ptr<Turn>& previous, const std::stop_token& closing);
  void submit(Turn& turn, const std::string& prefix, const Prepare& prepare);
  void follow(Turn& turn);
  void withdraw(const std::vector<std::string>& jobs);
  Generation change(Turn& turn, const std::function<void(Generation&)>& edit);
  void save(const Generation& generation) const;

  const Services& services_;
  std::filesystem::path record_;
  std::filesystem::path outputs_;
  mutable std::mutex mutex_;  // For what follows, and for every Turn. Only the slot's thread changes one's jobs.
  std::condition_variable_any ended_;
  std::shared_ptr<Turn> turn_ = std::make_shared<Turn>();
  std::jthread thread_;
};

}  // namespace kinevox::desktop
