// Ctrl-C for a command-line program. One thread waits for the signal, undoes what the kernel would not, and exits, so
// every phase stops at once and no loop has to poll for it.
#pragma once

#include <functional>
#include <list>
#include <mutex>

namespace kinevox {

// From now on SIGINT, SIGTERM and SIGHUP run each live InterruptCleanup, then `report`, and exit with 128 plus the
// signal's number. Call it before any other thread starts.
void exit_on_interrupt(std::function<void()> report);

// The next of those signals only calls `handle`, on that thread, so that the program can end in good order. Another
// one ends it at once.
void divert_next_interrupt(std::function<void()> handle);

// Holds an interrupt back while the lock lives. Once one is under way, this never returns.
std::unique_lock<std::recursive_mutex> defer_interrupts();

// While this object lives, an interrupt runs `cleanup` on its own thread.
class InterruptCleanup {
 public:
  explicit InterruptCleanup(std::function<void()> cleanup);
  InterruptCleanup(const InterruptCleanup&) = delete;
  InterruptCleanup& operator=(const InterruptCleanup&) = delete;
  ~InterruptCleanup();

 private:
  std::list<std::function<void()>>::iterator entry_;
};

}  // namespace kinevox
