// The live runs and the last one, with the thread that samples their memory and writes their profiles. Thread-safe.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/stopwatch.h"
#include "jobs/profile_files.h"

namespace kinevox {

class RunRecorder {
 public:
  struct Runs {
    std::vector<StoredProfile> live;  // Oldest first.
    std::optional<StoredProfile> last;
  };

  RunRecorder(std::filesystem::path folder, int profiles_kept);

  // Gives the run's key. Its profile starts once it has an engine, so that the first record holds its whole identity.
  std::uint64_t begin(Profile profile);

  // Ignores a run that has ended. A new phase or identity is recorded at once, and a figure with the next sample.
  void update(std::uint64_t key, const std::function<void(Profile&)>& change);

  // Gives the run as it ended. One that still has no outcome has failed.
  Profile end(std::uint64_t key);

  Runs runs() const;

 private:
  struct Live {
    Profile profile;
    std::shared_ptr<ProfileFile> file;
    Stopwatch age;
    double recorded_at_age = 0;
    int changes = 0;
  };

  struct Write {
    std::shared_ptr<ProfileFile> file;
    Profile profile;
    bool is_final = false;
  };

  void record(Live& run, bool is_final = false);
  void sample(std::unique_lock<std::mutex>& lock);
  void write_next(std::unique_lock<std::mutex>& lock);
  void work(const std::stop_token& stop);

  const std::filesystem::path folder_;
  const int profiles_kept_;

  mutable std::mutex mutex_;  // Never held while a file is used.
  std::condition_variable_any has_work_;
  std::condition_variable wrote_;
  std::uint64_t next_key_ = 0;
  std::map<std::uint64_t, Live> live_;
  std::optional<StoredProfile> last_;
  std::uint64_t last_key_ = 0;
  std::deque<Write> backlog_;
  std::uint64_t writes_asked_ = 0;
  std::uint64_t writes_done_ = 0;
  std::chrono::steady_clock::time_point next_sample_;
  std::jthread thread_;
};

}  // namespace kinevox
