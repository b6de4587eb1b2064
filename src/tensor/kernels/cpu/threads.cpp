#include "tensor/kernels/cpu/threads.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

namespace kinevox::cpu {
namespace {

// Longer than the gaps between the loops of a frame, and short beside a time slice.
constexpr std::chrono::microseconds kSpinTime{200};

int threads = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Spins for a moment, then sleeps.
template <class Condition>
void wait_until(const std::atomic<int>& word, Condition holds) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  for (int seen = word; !holds(seen); seen = word) {
    if (std::chrono::steady_clock::now() < deadline) {
      relax();
    } else {
      word.wait(seen);
    }
  }
}

class Pool {
 public:
  Pool() {
    for (int i = 1; i < threads; ++i) {
      std::thread([this] {
        while (true) {
          wait_until(untaken_, [](int count) { return count > 0; });
          take_shares();
        }
      }).detach();
    }
  }

  void run(int shares, const std::function<void(std::int64_t)>& work) {
    const std::lock_guard one_loop_at_a_time(mutex_);
    work_ = &work;
    shares_ = shares;
    unfinished_ = shares;
    untaken_ = shares;
    untaken_.notify_all();
    take_shares();
    wait_until(unfinished_, [](int count) { return count == 0; });
  }

 private:
  // A loop cannot end while one of its shares is held, so whoever takes one may then read `work_` and `shares_`.
  void take_shares() {
    for (int left = untaken_; left > 0;) {
      if (!untaken_.compare_exchange_weak(left, left - 1)) continue;
      (*work_)(shares_ - left);
      if (--unfinished_ == 0) unfinished_.notify_one();
      left = untaken_;
    }
  }

  std::mutex mutex_;
  const std::function<void(std::int64_t)>* work_ = nullptr;
  int shares_ = 0;
  std::atomic<int> untaken_ = 0;
  std::atomic<int> unfinished_ = 0;
};

}  // namespace

int thread_count() { return threads; }

void set_thread_count(int count) { threads = count; }

void parallel_for(std::int64_t shares, bool worth_threads, const std::function<void(std::int64_t)>& work) {
  if (worth_threads && threads > 1 && shares > 1) {
    static Pool& pool = *new Pool;  // Never destroyed, since its threads run until the process ends.
    pool.run(static_cast<int>(shares), work);
    return;
  }
  for (std::int64_t share = 0; share < shares; ++share) work(share);
}

}  // namespace kinevox::cpu
