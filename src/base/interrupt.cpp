#include "base/interrupt.h"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <thread>
#include <utility>

namespace kinevox {
namespace {

struct Registry {
  std::recursive_mutex mutex;
  std::list<std::function<void()>> cleanups;
  std::function<void()> diversion;
};

// Never destroyed, since a signal may come while the program exits.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

bool is_ignored(int signal) {
  struct sigaction action {};
  ::sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

// Gives the first signal that is not diverted.
int wait_for(const sigset_t& signals) {
  for (int signal = 0;;) {
    ::sigwait(&signals, &signal);
    if (signal == SIGHUP && is_ignored(signal)) continue;  // As under nohup. A blocked signal arrives all the same.
    const auto lock = defer_interrupts();
    if (!registry().diversion) return signal;
    std::exchange(registry().diversion, nullptr)();
  }
}

}  // namespace

void exit_on_interrupt(std::function<void()> report) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGHUP);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  std::thread([signals, report = std::move(report)] {
    const int signal = wait_for(signals);
    const auto lock = defer_interrupts();
    for (const auto& cleanup : registry().cleanups) cleanup();
    // A report to a pipe that nobody reads would block for ever, so a second signal is left free to end the process.
    ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    report();
    ::_exit(128 + signal);
  }).detach();
}

void divert_next_interrupt(std::function<void()> handle) {
  const auto lock = defer_interrupts();
  registry().diversion = std::move(handle);
}

std::unique_lock<std::recursive_mutex> defer_interrupts() { return std::unique_lock(registry().mutex); }

InterruptCleanup::InterruptCleanup(std::function<void()> cleanup) {
  const auto lock = defer_interrupts();
  entry_ = registry().cleanups.insert(registry().cleanups.begin(), std::move(cleanup));
}

InterruptCleanup::~InterruptCleanup() {
  const auto lock = defer_interrupts();
  registry().cleanups.erase(entry_);
}

}  // namespace kinevox
