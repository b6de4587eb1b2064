#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace kinevox {

// Does tasks in their order on a thread of its own, so that frames are encoded while the next are decoded. After one
// has thrown, no more are done, and every call here throws that. Destroying it drops those that have not begun.
class Backlog {
 public:
  explicit Backlog(std::size_t most_tasks);

  // Waits while the most are unfinished.
  void add(std::function<void()> task);

  // Waits until all are done.
  void finish();

 private:
  void wait_for_fewer_than(std::size_t count, std::unique_lock<std::mutex>& lock);
  void work(const std::stop_token& stop);

  std::size_t most_tasks_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::function<void()>> tasks_;  // The first stays until it is done.
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace kinevox
