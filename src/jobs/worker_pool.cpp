#include "jobs/worker_pool.h"

#include <algorithm>
#include <utility>

#include "base/memory.h"
#include "base/stopwatch.h"
#include "request/device_traits.h"

namespace kinevox {
namespace {

constexpr double kClerkIdleSeconds = 30;
constexpr auto kSweepInterval = std::chrono::milliseconds(250);

bool share_memory(Device one, Device other) {
  return one == other || (traits_of(one).unified_memory && traits_of(other).unified_memory);
}

}  // namespace

struct WorkerPool::Entry {
  Entry(const std::filesystem::path& program, WorkerTimeouts timeouts, int threads)
      : worker(program, timeouts, threads) {}

  bool is_clerk() const { return role.model.empty(); }
  bool takes_requests() const { return !retired && worker.alive(); }

  WorkerState state() const {
    return warm ? WorkerState::warm : loans > 0 && !is_clerk() ? WorkerState::warming : WorkerState::cold;
  }

  std::int64_t measured_bytes() const { return device_bytes(worker.memory(), role.device); }

  // A request may yet grow to its estimate.
  std::int64_t bytes() const { return loans > 0 ? std::max(measured_bytes(), estimate) : measured_bytes(); }

  Worker worker;
  WorkerRole role;
  std::int64_t estimate = 0;
  int loans = 0;
  bool companion = false;
  bool warm = false;
  bool retired = false;
  Stopwatch idle;
};

Worker* WorkerPool::Loan::operator->() const { return &entry_->worker; }

bool WorkerPool::Loan::is_warm() const {
  const std::scoped_lock lock(pool_.mutex_);
  return entry_->warm;
}

bool WorkerPool::Loan::is_shared() const {
  const std::scoped_lock lock(pool_.mutex_);
  return entry_->loans > 1;
}

void WorkerPool::Loan::mark_warm() const {
  const std::scoped_lock lock(pool_.mutex_);
  entry_->warm = true;
}

void WorkerPool::Loan::retire() const {
  const std::scoped_lock lock(pool_.mutex_);
  entry_->retired = true;
}

WorkerPool::WorkerPool(std::filesystem::path folder, WorkerTimeouts timeouts, double idle_seconds, int threads)
    : folder_(std::move(folder)),
      timeouts_(timeouts),
      idle_seconds_(idle_seconds),
      threads_(threads),
      sweeper_([this](const std::stop_token& stop) { sweep(stop); }) {}

WorkerPool::Loan WorkerPool::clerk(const std::string& engine) { return {*this, lend({.engine = engine}, 0)}; }

WorkerPool::Loan WorkerPool::borrow(const WorkerRole& role, std::int64_t bytes, std::int64_t total_bytes,
                                    const std::stop_token& stop, bool companion) {
  if (role.device.kind == Device::Kind::cpu && !companion && !has(role)) wait_for_host_memory(role, bytes, stop);
  const std::shared_ptr<Entry> entry = lend(role, bytes, companion);
  while (evict_one(*entry, total_bytes)) {
  }
  return {*this, entry};
}

std::shared_ptr<void> WorkerPool::promise(Device device, std::int64_t bytes) {
  std::unique_lock lock(mutex_);
  const auto place = promised_.emplace(promised_.end(), device, bytes);
  lock.unlock();
  return {nullptr, [this, place](void*) {
            const std::scoped_lock held(mutex_);
            promised_.erase(place);
          }};
}

void WorkerPool::wait_for_host_memory(const WorkerRole& role, std::int64_t bytes, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::int64_t room = measure_memory().available_bytes;
    std::unique_lock lock(mutex_);
    bool busy = false;
    for (const auto& entry : entries_) {
      if (entry->role == role) return;
      busy |= entry->loans > 0 && !entry->is_clerk() && !entry->companion;
      if (entry->loans == 0 && share_memory(entry->role.device, kHost)) room += entry->bytes();
    }
    if (!busy || bytes <= room) return;
    changed_.wait_for(lock, stop, kSweepInterval, [] { return false; });
  }
  throw Error({.code = ErrorCode::cancelled, .cause = "The request was cancelled."});
}

std::shared_ptr<WorkerPool::Entry> WorkerPool::lend(const WorkerRole& role, std::int64_t bytes, bool companion) {
  const std::scoped_lock lock(mutex_);
  auto found = std::ranges::find_if(entries_, [&](const auto& e) { return e->role == role && e->takes_requests(); });
  if (found == entries_.end()) {
    found = std::ranges::find_if(entries_, [&](const auto& e) {
      return e->is_clerk() && e->role.engine == role.engine && e->loans == 0 && e->takes_requests();
    });
  }
  const std::shared_ptr<Entry> entry =
      found != entries_.end()
          ? *found
          : entries_.emplace_back(std::make_shared<Entry>(program(role.engine), timeouts_, threads_));
  entry->role = role;
  entry->estimate = bytes;
  entry->companion = companion;
  ++entry->loans;
  changed_.notify_all();
  return entry;
}

bool WorkerPool::evict_one(const Entry& newcomer, std::int64_t total_bytes) {
  std::shared_ptr<Entry> victim;
  {
    const std::scoped_lock lock(mutex_);
    const Device device = newcomer.role.device;
    std::int64_t held = 0;
    for (const auto& entry : entries_) {
      if (!share_memory(entry->role.device, device)) continue;
      held += entry->bytes();
      if (entry->loans == 0 && (!victim || entry->idle.seconds() > victim->idle.seconds())) victim = entry;
    }
    if (!victim) return false;
    // Other programs use the host's memory too.
    const std::int64_t growth = share_memory(device, kHost) ? newcomer.estimate - newcomer.measured_bytes() : 0;
    if (held <= total_bytes && (growth <= 0 || growth <= measure_memory().available_bytes)) return false;
    std::erase(entries_, victim);
  }
  victim->worker.kill();
  return true;
}

void WorkerPool::take_back(const std::shared_ptr<Entry>& entry) {
  {
    const std::scoped_lock lock(mutex_);
    entry->idle = {};
    const bool kept = entry->is_clerk() || idle_seconds_ > 0;
    if (--entry->loans > 0 || (kept && entry->takes_requests())) return;
    std::erase(entries_, entry);
  }
  entry->worker.kill();
}

std::int64_t WorkerPool::held_bytes(Device device) const {
  const std::scoped_lock lock(mutex_);
  std::int64_t bytes = 0;
  for (const auto& entry : entries_) {
    if (share_memory(entry->role.device, device) && entry->loans > 0) bytes += entry->bytes();
  }
  for (const auto& [where, promised] : promised_) bytes += share_memory(where, device) ? promised : 0;
  return bytes;
}

bool WorkerPool::has(const WorkerRole& role) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(entries_, [&](const auto& e) { return e->role == role && e->takes_requests(); });
}

bool WorkerPool::is_warm(const std::string& model) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(entries_, [&](const auto& e) { return e->role.model == model && e->warm; });
}

std::vector<WorkerStatus> WorkerPool::status() const {
  const std::scoped_lock lock(mutex_);
  std::vector<WorkerStatus> workers;
  for (const auto& entry : entries_) {
    if (!entry->worker.alive()) continue;
    workers.push_back({.model = entry->role.model,
                       .engine = entry->role.engine,
                       .device = entry->role.device,
                       .quantize = entry->role.quantize,
                       .state = entry->state(),
                       .pid = entry->worker.pid(),
                       .requests = entry->loans,
                       .idle_seconds = entry->loans > 0 ? 0 : entry->idle.seconds(),
                       .memory = entry->worker.memory()});
  }
  return workers;
}

int WorkerPool::unload(const std::string& model) {
  int count = 0;
  std::unique_lock lock(mutex_);
  for (const auto& entry : entries_) {
    if (entry->role.model != model) continue;
    entry->retired = true;
    ++count;
  }
  const Entries finished = remove_finished();
  lock.unlock();
  for (const auto& entry : finished) entry->worker.kill();
  return count;
}

WorkerPool::Entries WorkerPool::remove_finished() {
  const auto first = std::stable_partition(entries_.begin(), entries_.end(), [&](const auto& entry) {
    const double limit = entry->is_clerk() ? kClerkIdleSeconds : idle_seconds_;
    return entry->loans > 0 || (entry->takes_requests() && entry->idle.seconds() < limit);
  });
  Entries finished(first, entries_.end());
  entries_.erase(first, entries_.end());
  return finished;
}

void WorkerPool::sweep(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [&] { return !entries_.empty(); });
    changed_.wait_for(lock, stop, kSweepInterval, [] { return false; });
    const Entries finished = remove_finished();
    lock.unlock();
    for (const auto& entry : finished) entry->worker.kill();
  }
}

}  // namespace kinevox
