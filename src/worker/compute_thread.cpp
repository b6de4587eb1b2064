#include "worker/compute_thread.h"

#include <utility>

namespace kinevox {

void ComputeThread::enqueue(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  waiting_.notify_one();
}

void ComputeThread::run() {
  while (true) {
    std::unique_lock lock(mutex_);
    waiting_.wait(lock, [&] { return !tasks_.empty(); });
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace kinevox
