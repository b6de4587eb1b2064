// A speech request's place on a device: its share of the lease, and a worker that has its model or soon will.
#pragma once

#include <optional>

#include "jobs/run.h"
#include "jobs/runtime.h"

namespace kinevox {

class SpeechSeat {
 public:
  // Waits for the lease and for memory. A request that names no device moves to the CPU if its GPU turns out to be
  // full, or, on a server, to be held by another for long.
  SpeechSeat(Runtime& runtime, const SpeechRequest& request, const ListedModel& model, const SpeechModel& files,
             Route route, const Run& run);

  const Route& route() const { return route_; }
  const WorkerPool::Loan& worker() const { return *worker_; }
  double load_seconds() const { return load_seconds_; }

 private:
  bool take_lease();
  bool take_worker(const SpeechModel& files);

  Runtime& runtime_;
  const SpeechRequest& request_;
  const ListedModel& model_;
  const Run& run_;
  Route route_;
  double load_seconds_ = 0;
  LeaseHold hold_;  // Before the loan, so that a worker which ends with the request is gone before the lease is let go.
  std::optional<WorkerPool::Loan> worker_;
};

}  // namespace kinevox
