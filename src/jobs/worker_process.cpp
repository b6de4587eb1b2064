#include "jobs/worker_process.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/process.h"

namespace kinevox {
namespace {

// libtorch's OpenMP threads would spin for milliseconds after each loop, on the cores that our own kernels need next.
// Their library reads this before the worker's main can set it.
constexpr const char* kShortSpin = "GOMP_SPINCOUNT=2000";

void check_runnable(const std::filesystem::path& program) {
  if (::access(program.c_str(), X_OK) == 0) return;
  throw Error({.code = ErrorCode::unavailable,
               .cause = fmt::format("{}, which runs the models, is missing or cannot be run.", program.string()),
               .remedy = "Build or install Kinevox again."});
}

WorkerLost hang(std::string_view symptom, double seconds) {
  return WorkerLost({.code = ErrorCode::internal,
                     .cause = fmt::format("The worker process hung: it {} for {} seconds.", symptom, seconds),
                     .remedy = "Check that the machine is not short of memory and that its GPU works, and try again."});
}

}  // namespace

WorkerProcess::Line::Line(WorkerProcess& process) : Channel(process.connect()), process_(process) {}

WorkerProcess::WorkerProcess(const std::filesystem::path& program, WorkerTimeouts timeouts, int threads,
                             std::pair<Channel, Channel> ends)
    : timeouts_(timeouts), threads_(threads), control_(std::move(ends.first)) {
  check_runnable(program);
  std::promise<int> started;
  std::future<int> pid = started.get_future();
  watcher_ = std::jthread(&WorkerProcess::run, this, program, std::move(ends.second), std::move(started));
  pid_ = pid.get();
}

void WorkerProcess::run(const std::filesystem::path& program, Channel far_end, std::promise<int> started) {
  std::optional<ChildProcess> child;
  try {
    const Channel shared = std::move(far_end);
    std::vector<std::string> variables{kShortSpin};
    if (threads_ > 0) variables.push_back(fmt::format("OMP_NUM_THREADS={}", threads_));
    child.emplace(program, std::vector{std::to_string(shared.descriptor())}, shared.descriptor(), variables);
  } catch (...) {
    started.set_exception(std::current_exception());
    return;
  }
  started.set_value(child->pid());

  const std::optional<WorkerLost> fault = watch();
  std::unique_lock lock(mutex_);
  if (!reason_) reason_ = fault;
  lock.unlock();
  const ExitStatus status = child->stop();
  control_.hang_up();
  lock.lock();
  if (!reason_) reason_ = death_of_worker(status);
  memory_ = {};
  gone_ = true;
  far_ends_.clear();
  ended_.notify_all();
}

// Returns when the channel closes, or with the reason to kill the worker. Silence is counted in waits and not by the
// clock, so that a time in which we were frozen too is not held against it.
std::optional<WorkerLost> WorkerProcess::watch() {
  const double step = std::min(timeouts_.silence / 4, 1.0);
  double allowed = 4 * timeouts_.silence;  // Before its first pulse it loads the engine, perhaps from a cold disk.
  try {
    for (double silence = 0; silence < allowed;) {
      const bool was_busy = lines_ > 0;
      if (!control_.wait(step)) {
        silence = was_busy && lines_ > 0 ? silence + step : 0;
        continue;
      }
      const std::optional<Channel::Message> message = control_.receive();
      if (!message) return std::nullopt;
      const Pulse pulse = std::get<Pulse>(decode_reply(message->bytes));
      if (pulse.stalled > timeouts_.stall) return hang("made no progress", timeouts_.stall);
      record(pulse.memory);
      silence = 0;
      allowed = timeouts_.silence;
    }
    return hang("gave no sign of life", allowed);
  } catch (const std::exception& failure) {
    return WorkerLost(as_error(failure).details());
  }
}

// If the worker is gone, nobody keeps the far end, and so the near one finds it closed.
Channel WorkerProcess::connect() {
  auto [near, far] = Channel::open();
  ++lines_;
  try {
    const std::scoped_lock lock(sending_);
    control_.send("", far.descriptor());
  } catch (...) {
    --lines_;
    throw;
  }
  const std::scoped_lock lock(mutex_);
  if (!gone_) far_ends_.emplace(near.descriptor(), std::move(far));
  return std::move(near);
}

void WorkerProcess::disconnect(const Channel& near) {
  --lines_;
  const std::scoped_lock lock(mutex_);
  far_ends_.erase(near.descriptor());
}

bool WorkerProcess::alive() const {
  const std::scoped_lock lock(mutex_);
  return !reason_;
}

WorkerMemory WorkerProcess::memory() const {
  const std::scoped_lock lock(mutex_);
  return memory_;
}

void WorkerProcess::record(const WorkerMemory& memory) {
  const std::scoped_lock lock(mutex_);
  if (!gone_) memory_ = memory;
}

WorkerLost WorkerProcess::end(std::optional<WorkerLost> reason) {
  std::unique_lock lock(mutex_);
  if (!reason_) reason_ = std::move(reason);
  control_.hang_up();
  ended_.wait(lock, [&] { return gone_; });
  return WorkerLost(reason_.value().details());  // A plain copy would share its text with other threads' copies.
}

}  // namespace kinevox
