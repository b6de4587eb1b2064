#include "jobs/lease_gate.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/log.h"

namespace kinevox {
namespace {

using std::chrono::steady_clock;

constexpr std::chrono::milliseconds kPoll{100};
constexpr std::chrono::milliseconds kReport{250};

double seconds_since(steady_clock::time_point then) {
  return std::chrono::duration<double>(steady_clock::now() - then).count();
}

steady_clock::time_point from_now(double seconds) {
  return steady_clock::now() + std::chrono::ceil<steady_clock::duration>(std::chrono::duration<double>(seconds));
}

void log_claim(std::string_view event, const std::filesystem::path& file, const LeaseClaim& claim, LogField detail) {
  log_event(event, {{"file", file.native()}, {"job", claim.job_id}, {"workload", claim.workload}, detail});
}

void log_wait(const std::filesystem::path& file, const LeaseClaim& claim, const LeaseWait& wait) {
  const LeaseOwner owner = wait.owner.value_or(LeaseOwner{});
  log_event("local_metal_lock_wait", {{"file", file.native()},
                                      {"job", claim.job_id},
                                      {"workload", claim.workload},
                                      {"owner_product", owner.product},
                                      {"owner_pid", owner.pid},
                                      {"ahead", wait.ahead}});
}

}  // namespace

LeaseGate::LeaseGate(std::filesystem::path file, LeaseTiming timing)
    : file_(std::move(file)), timing_(timing), line_(file_, timing.silence), status_{.file = file_} {}

LeaseHold LeaseGate::enter(const LeaseClaim& claim, const std::stop_token& stop,
                           const std::function<void(const LeaseWait&)>& waiting) {
  std::unique_lock lock(mutex_);
  const auto place = waiters_.insert(waiters_.end(), {.claim = claim, .arrival = Clock::now()});
  try {
    wait_for_turn(place, lock, stop, waiting);
  } catch (...) {
    if (!lock) lock.lock();
    waiters_.erase(place);
    announce();
    throw;
  }
  place->admitted = Clock::now();
  place->waited_seconds = place->has_waited ? seconds_since(place->arrival) : 0;
  holders_.splice(holders_.end(), waiters_, place);
  if (holders_.size() == 1) sign();
  announce();
  log_claim("local_metal_lock_acquired", file_, claim, {"waited_seconds", place->waited_seconds});
  return LeaseHold([gate = shared_from_this(), place] { gate->leave(place); });
}

void LeaseGate::wait_for_turn(Place place, std::unique_lock<std::mutex>& lock, const std::stop_token& stop,
                              const std::function<void(const LeaseWait&)>& waiting) {
  LeaseTicket ticket(line_.ticket_path(place->arrival));
  for (Clock::time_point next_report; !stop.stop_requested();) {
    const std::vector<Arrival> others = line_.others();
    const int ahead = count_ahead(place, others);
    if (lock_ ? try_join(*place, others) : ahead == 0 && try_take(*place)) return;

    ticket.renew();
    const std::uint64_t seen = changes_;
    if (Clock::now() >= next_report) {
      next_report = Clock::now() + kReport;
      if (!lock_) owner_ = read_other_owner(file_);
      place->waited_seconds = seconds_since(place->arrival);
      const LeaseWait wait{.owner = owner_, .seconds = place->waited_seconds, .ahead = ahead};
      if (!std::exchange(place->has_waited, true)) log_wait(file_, place->claim, wait);
      publish();
      lock.unlock();
      waiting(wait);
      lock.lock();
    }
    const Clock::time_point now = Clock::now();
    const Clock::time_point next_try = gap_end_ > now ? std::min(gap_end_, now + kPoll) : now + kPoll;
    changed_.wait_until(lock, stop, next_try, [&] { return changes_ != seen; });
  }
  throw Error({.code = ErrorCode::cancelled, .cause = "The wait for the accelerator was cancelled."});
}

int LeaseGate::count_ahead(Place place, const std::vector<Arrival>& others) {
  return static_cast<int>(std::distance(waiters_.begin(), place) +
                          std::distance(others.begin(), std::ranges::lower_bound(others, place->arrival)));
}

// Only speech that would start at once may skip the gap, since someone is listening for it.
bool LeaseGate::try_take(const Entry& entry) {
  const bool in_gap = Clock::now() < gap_end_;
  const bool gives_way =
      entry.has_waited || !entry.claim.joins || (in_gap && seconds_since(run_start_) >= timing_.longest_run);
  if (gives_way && in_gap) return false;
  std::optional<LeaseLock> taken = LeaseLock::try_take(file_);
  if (!taken) return false;
  // The last hold may have been another process's, and only with the lock in hand is it sure to be over.
  if (const auto rested = taken->seconds_since_use(); gives_way && rested && *rested < timing_.gap) {
    gap_end_ = from_now(timing_.gap - *rested);
    return false;
  }
  if (!in_gap) run_start_ = Clock::now();
  lock_ = std::move(taken);
  return true;
}

// A waiter must sit out the holders that came before it in any case, so speech may join for as long as one of those
// runs. After that it joins the line, and the hold drains.
bool LeaseGate::try_join(const Entry& entry, const std::vector<Arrival>& others) {
  if (!entry.claim.joins) return false;
  Arrival first_kept_out = others.empty() ? Arrival::max() : others.front();
  for (const Entry& waiter : waiters_) {
    if (!waiter.claim.joins) first_kept_out = std::min(first_kept_out, waiter.arrival);
  }
  const auto came_first = [&](const Entry& holder) { return !holder.claim.joins || holder.arrival < first_kept_out; };
  if (!came_first(entry) && std::ranges::none_of(holders_, came_first)) return false;
  if (lock_->is_at(file_)) return true;
  std::optional<LeaseLock> replacement = LeaseLock::try_take(file_);
  if (!replacement) return false;
  lock_ = std::move(replacement);
  sign();
  return true;
}

void LeaseGate::sign() {
  owner_ = owner_for(holders_.front().claim);
  lock_->sign(*owner_);
}

void LeaseGate::leave(Place place) {
  const std::lock_guard lock(mutex_);
  log_claim("local_metal_lock_released", file_, place->claim, {"held_seconds", seconds_since(place->admitted)});
  const bool was_named = place == holders_.begin();
  holders_.erase(place);
  if (holders_.empty()) {
    lock_->mark_use();
    lock_.reset();
    owner_.reset();
    gap_end_ = from_now(timing_.gap);
  } else if (was_named) {
    sign();
  }
  announce();
}

void LeaseGate::announce() {
  ++changes_;
  changed_.notify_all();
  publish();
}

void LeaseGate::publish() {
  LeaseStatus now{
      .file = file_, .holders = static_cast<int>(holders_.size()), .waiters = static_cast<int>(waiters_.size())};
  if (lock_ || !waiters_.empty()) {
    const Entry& first = lock_ ? holders_.front() : waiters_.front();
    now.state = lock_ ? LeaseState::held : LeaseState::waiting;
    now.reason = first.claim.reason;
    now.waited_seconds = first.waited_seconds;
    now.owner = owner_;
  }
  const std::lock_guard lock(status_mutex_);
  status_ = std::move(now);
}

LeaseStatus LeaseGate::status() const {
  const std::lock_guard lock(status_mutex_);
  return status_;
}

}  // namespace kinevox
