// A worker's process, and the thread that watches over it from its start to its end.
#pragma once

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "base/channel.h"
#include "jobs/worker_lost.h"
#include "request/messages.h"

namespace kinevox {

// In seconds.
struct WorkerTimeouts {
  double silence = 30;  // With an order and no pulse.
  double stall = 1800;  // With pulses, but an order that does not advance.
  double cancel = 0.5;  // From asking to killing.
};

// Thread-safe.
class WorkerProcess {
 public:
  // One order's own channel to the worker. A worker that has none is not expected to show signs of life.
  class Line : public Channel {
   public:
    explicit Line(WorkerProcess& process);
    Line(const Line&) = delete;
    Line& operator=(const Line&) = delete;
    ~Line() { process_.disconnect(*this); }

   private:
    WorkerProcess& process_;
  };

  // With 0 `threads`, or with OMP_NUM_THREADS set, the worker chooses how many compute.
  WorkerProcess(const std::filesystem::path& program, WorkerTimeouts timeouts, int threads)
      : WorkerProcess(program, timeouts, threads, Channel::open()) {}
  ~WorkerProcess() { control_.hang_up(); }

  int pid() const { return pid_; }
  bool alive() const;

  WorkerMemory memory() const;
  void record(const WorkerMemory& memory);

  // Kills the group, and waits until the process is gone. Gives the first reason that there was: this one, an earlier
  // one, or how the process ended by itself.
  WorkerLost end(std::optional<WorkerLost> reason = std::nullopt);

 private:
  WorkerProcess(const std::filesystem::path& program, WorkerTimeouts timeouts, int threads,
                std::pair<Channel, Channel> ends);

  void run(const std::filesystem::path& program, Channel far_end, std::promise<int> started);
  std::optional<WorkerLost> watch();
  Channel connect();
  void disconnect(const Channel& near);

  WorkerTimeouts timeouts_;
  int threads_;
  Channel control_;
  std::mutex sending_;
  std::atomic<int> lines_ = 0;
  int pid_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable ended_;
  WorkerMemory memory_;
  std::optional<WorkerLost> reason_;
  bool gone_ = false;

  // The worker's end of each line, by the descriptor of ours, until the line or the worker is gone. macOS may take a
  // socket that only a message holds for garbage, and shut it.
  std::map<int, Channel> far_ends_;

  // The kernel kills a worker when the thread that started it ends, so this one starts it.
  std::jthread watcher_;
};

}  // namespace kinevox
