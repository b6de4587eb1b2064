// The worker processes: one for each model, engine, device and quantisation in use, started when first needed and
// ended when idle or when another needs the memory. One more of an engine, its clerk, holds no model and only checks
// requests. It becomes the next model's worker if it is free, which saves a start.
//
// Devices with unified memory draw on one store, so their workers count against each other and evict each other.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <filesystem>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "jobs/worker.h"
#include "jobs/worker_status.h"
#include "request/route.h"

namespace kinevox {

struct WorkerRole {
  std::string model;  // As it is listed. Empty for the clerk.
  Device device;
  std::optional<Quantization> quantize;
  std::string engine = kTorch;

  bool operator==(const WorkerRole&) const = default;
};

// Thread-safe. It must outlive its loans.
class WorkerPool {
  struct Entry;

 public:
  // The use of a worker by one request. Several may share one.
  class Loan {
   public:
    Loan(WorkerPool& pool, std::shared_ptr<Entry> entry) : pool_(pool), entry_(std::move(entry)) {}
    Loan(Loan&&) = default;
    ~Loan() {
      if (entry_) pool_.take_back(entry_);
    }

    Worker* operator->() const;

    bool is_warm() const;
    bool is_shared() const;

    // Its model is loaded.
    void mark_warm() const;

    // It takes no more requests, and has exited by the end of its last loan.
    void retire() const;

   private:
    WorkerPool& pool_;
    std::shared_ptr<Entry> entry_;
  };

  // `folder` holds the programs. With an `idle_seconds` of 0, a model's worker ends with its last loan. `threads` is
  // as a WorkerProcess has it.
  WorkerPool(std::filesystem::path folder, WorkerTimeouts timeouts, double idle_seconds, int threads = 0);

  std::filesystem::path program(const std::string& engine) const { return worker_program(folder_, engine); }

  Loan clerk(const std::string& engine);

  // `bytes` is what the role will take of the device's `total_bytes`. Idle workers there are ended, the longest idle
  // first, until that much is free or none is left. If busy ones leave too little of the host's memory for a new
  // worker there, this waits for them, and throws `cancelled` on a stop. A `companion` serves a job beside another
  // worker, so neither waits for the other.
  Loan borrow(const WorkerRole& role, std::int64_t bytes, std::int64_t total_bytes, const std::stop_token& stop = {},
              bool companion = false);

  // Counts in held_bytes() until the last copy goes: for a job that is waiting for the device.
  std::shared_ptr<void> promise(Device device, std::int64_t bytes);

  // What the workers that have a request hold of a device's memory, or are about to.
  std::int64_t held_bytes(Device device) const;

  bool has(const WorkerRole& role) const;
  bool is_warm(const std::string& model) const;
  std::vector<WorkerStatus> status() const;

  // Ends a model's idle workers now, and its busy ones after their requests. Gives how many it had.
  int unload(const std::string& model);

 private:
  using Entries = std::vector<std::shared_ptr<Entry>>;

  std::shared_ptr<Entry> lend(const WorkerRole& role, std::int64_t bytes, bool companion = false);
  void wait_for_host_memory(const WorkerRole& role, std::int64_t bytes, const std::stop_token& stop);
  bool evict_one(const Entry& newcomer, std::int64_t total_bytes);
  void take_back(const std::shared_ptr<Entry>& entry);
  Entries remove_finished();
  void sweep(const std::stop_token& stop);

  std::filesystem::path folder_;
  WorkerTimeouts timeouts_;
  double idle_seconds_;
  int threads_;
  mutable std::mutex mutex_;  // Never held while a process is waited for.
  Entries entries_;
  std::list<std::pair<Device, std::int64_t>> promised_;
  std::condition_variable_any changed_;
  std::jthread sweeper_;
};

}  // namespace kinevox
