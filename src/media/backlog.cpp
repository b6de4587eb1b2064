#include "media/backlog.h"

#include <utility>

namespace kinevox {

Backlog::Backlog(std::size_t most_tasks)
    : most_tasks_(most_tasks), thread_([this](const std::stop_token& stop) { work(stop); }) {}

void Backlog::add(std::function<void()> task) {
  std::unique_lock lock(mutex_);
  wait_for_fewer_than(most_tasks_, lock);
  tasks_.push_back(std::move(task));
  changed_.notify_all();
}

void Backlog::finish() {
  std::unique_lock lock(mutex_);
  wait_for_fewer_than(1, lock);
}

void Backlog::wait_for_fewer_than(std::size_t count, std::unique_lock<std::mutex>& lock) {
  changed_.wait(lock, [&] { return failure_ || tasks_.size() < count; });
  if (failure_) std::rethrow_exception(failure_);
}

void Backlog::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!failure_ && changed_.wait(lock, stop, [&] { return !tasks_.empty(); }) && !stop.stop_requested()) {
    const std::function<void()> task = std::move(tasks_.front());
    lock.unlock();
    std::exception_ptr failure;
    try {
      task();
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    tasks_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace kinevox
