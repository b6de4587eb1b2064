#include "worker/vitals.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/memory.h"
#include "tensor/memory.h"

namespace kinevox {
namespace {

constexpr std::chrono::milliseconds kBusyInterval{250};
constexpr std::chrono::seconds kIdleInterval{5};

}  // namespace

Vitals::Effort::Effort(Vitals& vitals) : vitals_(vitals) {
  const std::scoped_lock lock(vitals_.mutex_);
  since_advance_ = vitals_.efforts_.emplace(vitals_.efforts_.end());
}

Vitals::Effort::~Effort() {
  const std::scoped_lock lock(vitals_.mutex_);
  vitals_.efforts_.erase(since_advance_);
}

void Vitals::Effort::advance() const {
  const std::scoped_lock lock(vitals_.mutex_);
  *since_advance_ = Stopwatch();
}

void Vitals::order_came() {
  const std::scoped_lock lock(mutex_);
  if (orders_++ == 0) {
    peak_bytes_ = 0;
    if (device_ != kHost) reset_peak_memory(device_);
  }
  had_orders_ = true;
  stirred_.notify_one();
}

void Vitals::order_ended() {
  const std::scoped_lock lock(mutex_);
  --orders_;
}

void Vitals::watch(Device device) {
  const std::scoped_lock lock(mutex_);
  if (device != device_) peak_bytes_ = 0;
  device_ = device;
}

WorkerMemory Vitals::memory() {
  std::unique_lock lock(mutex_);
  const Device device = device_;
  lock.unlock();
  const AllocatorMemory held = allocator_memory(device);
  const std::int64_t resident = resident_bytes();
  const std::int64_t footprint = footprint_bytes();
  lock.lock();
  if (device == device_) peak_bytes_ = std::max(peak_bytes_, held.peak);
  return {.resident_bytes = resident,
          .active_bytes = held.active,
          .cache_bytes = held.cache,
          .peak_bytes = std::max(peak_bytes_, held.peak),
          .driver_bytes = held.driver,
          .recommended_bytes = held.recommended,
          .footprint_bytes = footprint};
}

double Vitals::stalled() {
  const std::scoped_lock lock(mutex_);
  double longest = 0;
  for (const Stopwatch& effort : efforts_) longest = std::max(longest, effort.seconds());
  return longest;
}

void Vitals::beat(const Channel& parent) {
  while (true) {
    parent.send(encode(Pulse{.memory = memory(), .stalled = stalled()}));
    std::unique_lock lock(mutex_);
    stirred_.wait_for(lock, kIdleInterval, [&] { return had_orders_ || orders_ > 0; });
    had_orders_ = false;
    lock.unlock();
    std::this_thread::sleep_for(kBusyInterval);
  }
}

}  // namespace kinevox
