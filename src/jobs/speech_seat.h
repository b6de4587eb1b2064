// A speech request's place on a device: its share of the lease, and a worker that has its model or soon will.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "jobs/run.h"
#include "jobs/runtime.h"

namespace kinevox {

class SpeechSeat {
 public:
  // How a worker is given the model.
  struct Loading {
    std::string name;  // For the user.
    std::function<void(const WorkerPool::Loan&, Device, const OrderControl&)> load;
  };

  // Waits for the lease and for memory. A request that names no device moves to the CPU if its GPU turns out to be
  // full, or, on a server, to be held by another for long.
  SpeechSeat(Runtime& runtime, const SpeechRequest& request, const ListedModel& model, const SpeechModel& files,
             Route route, const Run& run);

  // For Whisper, which sits as speech does. Of `request`, only the engine and the device count.
  SpeechSeat(Runtime& runtime, const SpeechRequest& request, const ListedModel& model, Route route, const Run& run,
             const Loading& loading);

  const Route& route() const { return route_; }
  const WorkerPool::Loan& worker() const { return *worker_; }
  double load_seconds() const { return load_seconds_; }

 private:
  void reroute(std::string kept_off_gpu = "");
  bool take_lease();
  bool take_worker(const Loading& loading);

  Runtime& runtime_;
  const SpeechRequest& request_;
  const ListedModel& model_;
  const Run& run_;
  Route route_;
  Booking booking_;
  double load_seconds_ = 0;
  LeaseHold hold_;  // Before the loan, so that a worker which ends with the request is gone before the lease is let go.
  std::optional<WorkerPool::Loan> worker_;
};

}  // namespace kinevox
