// How a clip or an image gets its device: a plan, then the lease, which it holds alone, and a worker.
#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

#include "jobs/run.h"
#include "jobs/runtime.h"

namespace kinevox {

// Whether the worker keeps its model for the next request.
bool stays_warm(const Runtime& runtime, const Route& route);

// As a PlanVideoOrder has it.
std::optional<std::int64_t> capacity_for(Runtime& runtime, const Route& route);

// The answer to a PlanVideoOrder or a PlanImageOrder, of which only the request and the model are given.
template <class PlanOrder>
auto plan_render(Runtime& runtime, const Route& route, PlanOrder order, const std::stop_token& stop) {
  order.request.device = route.device;
  order.capacity = capacity_for(runtime, route);
  order.keep_warm = stays_warm(runtime, route);
  return runtime.workers().clerk(route.engine)->plan(order, {.stop = stop, .may_kill = false});
}

// The route and its plan. What is too much for the GPU whose turn it is goes to the largest.
template <class PlanOrder>
auto route_and_plan(Runtime& runtime, PlanOrder order, const std::stop_token& stop, Booking* booking) {
  Route route = runtime.route(order.request, order.model, booking);
  try {
    return std::pair(route, plan_render(runtime, route, order, stop));
  } catch (const Error& error) {
    if (error.details().field != "size" || order.request.device) throw;
    order.request.device = runtime.larger_gpu(route);
    if (!order.request.device) throw;
  }
  route = runtime.route(order.request, order.model, booking);
  route.reason = "It runs on " + to_string(route.device) + ", the GPU with the most memory.";
  return std::pair(route, plan_render(runtime, route, order, stop));
}

// Tells the caller of the route, and warns of what is amiss with it.
void announce(const Route& route, const VideoEvents& events, const Run& run);

class RenderSeat {
 public:
  struct Claim {
    std::string model;
    std::string workload;  // As in a LeaseClaim.
    std::int64_t peak_bytes = 0;
  };

  // Waits for the lease, and ends the idle workers that are in the way. `run` must outlive this.
  RenderSeat(Runtime& runtime, const Route& route, const Claim& claim, const Run& run);

  Worker* operator->() const { return worker_->operator->(); }

  // For the order.
  VideoEvents relaying(VideoEvents events) const;
  OrderControl control() const { return {.stop = run_.stop, .memory = run_.events.memory}; }

 private:
  const Run& run_;
  LeaseHold hold_;
  std::optional<WorkerPool::Loan> worker_;  // After the hold, so that a worker that ends has done so before it goes.
  std::optional<std::stop_callback<std::function<void()>>> on_cancel_;
};

}  // namespace kinevox
