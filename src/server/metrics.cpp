#include "server/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "jobs/queue.h"
#include "jobs/runtime.h"
#include "jobs/worker_lost.h"

namespace kinevox {
namespace {

using Buckets = prometheus::Histogram::BucketBoundaries;

// Gauges are read afresh for each scrape, so that a worker that has ended leaves no series behind.
void add_gauges(prometheus::Registry& registry, const Queue& queue, Runtime& runtime) {
  const auto family = [&](const char* name, const char* help) -> prometheus::Family<prometheus::Gauge>& {
    return prometheus::BuildGauge().Name(name).Help(help).Register(registry);
  };
  auto& jobs = family("kinevox_jobs", "Stored jobs.");
  for (const auto& [status, count] : queue.counts()) {
    jobs.Add({{"status", std::string(to_string(status))}}).Set(static_cast<double>(count));
  }

  auto& workers = family("kinevox_workers", "Workers that hold a model.");
  auto& resident = family("kinevox_worker_resident_bytes", "Their resident memory.").Add({});
  const auto in_state = [&](WorkerState state) -> prometheus::Gauge& {
    return workers.Add({{"state", std::string(to_string(state))}});
  };
  for (const WorkerState state : {WorkerState::warming, WorkerState::warm}) in_state(state);
  for (const WorkerStatus& worker : runtime.workers().status()) {
    if (worker.model.empty()) continue;
    in_state(worker.state).Increment();
    resident.Increment(static_cast<double>(worker.memory.resident_bytes));
  }

  auto& holders = family("kinevox_lease_holders", "Requests that run under a lease.").Add({});
  auto& waiters = family("kinevox_lease_waiters", "Requests that wait for a lease.").Add({});
  for (const LeaseStatus& lease : runtime.leases().status()) {
    holders.Increment(lease.holders);
    waiters.Increment(lease.waiters);
  }
}

}  // namespace

struct Metrics::Families {
  prometheus::Family<prometheus::Counter>& counter(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }
  prometheus::Family<prometheus::Histogram>& histogram(const char* name, const char* help) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(registry);
  }

  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& requests = counter("kinevox_http_requests_total", "Requests answered.");
  prometheus::Family<prometheus::Histogram>& request_seconds =
      histogram("kinevox_http_request_duration_seconds", "Time to a response's last byte.");
  prometheus::Family<prometheus::Counter>& runs =
      counter("kinevox_runs_total", "Attempts at jobs, streams and transcriptions.");
  prometheus::Family<prometheus::Histogram>& run_seconds =
      histogram("kinevox_run_duration_seconds", "Time that they took, with any wait for the lease.");
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {}
Metrics::~Metrics() = default;

void Metrics::count_request(const http::Served& served) {
  const std::string route = served.route.empty() ? "none" : served.route;
  families_->requests.Add({{"method", served.method}, {"route", route}, {"status", std::to_string(served.status)}})
      .Increment();
  families_->request_seconds.Add({{"route", route}}, Buckets{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60})
      .Observe(served.seconds);
}

void Metrics::count_run(const std::string& kind, const std::string& outcome, double seconds) {
  families_->runs.Add({{"kind", kind}, {"outcome", outcome}}).Increment();
  families_->run_seconds.Add({{"kind", kind}}, Buckets{0.1, 0.5, 2.5, 10, 30, 120, 600, 3600}).Observe(seconds);
}

void Metrics::count_failed_run(const std::string& kind, const std::exception& failure, double seconds) {
  const bool lost = dynamic_cast<const WorkerLost*>(&failure) != nullptr;
  count_run(kind, std::string(lost ? "worker_lost" : to_string(as_error(failure).code())), seconds);
}

std::string Metrics::text(const Queue& queue, Runtime& runtime) const {
  prometheus::Registry gauges;
  add_gauges(gauges, queue, runtime);
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(families_->registry.Collect()) + serializer.Serialize(gauges.Collect());
}

}  // namespace kinevox
