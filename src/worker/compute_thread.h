// The one thread that runs models. Orders take turns on it, first come first served.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>

namespace kinevox {

class ComputeThread {
 public:
  // `task` must not throw.
  void enqueue(std::function<void()> task);

  // Makes the calling thread the one.
  [[noreturn]] void run();

  // `object` is destroyed there too: freeing a device's memory elsewhere could break a graph that is being recorded.
  template <class T>
  std::shared_ptr<T> own(std::unique_ptr<T> object) {
    return {object.release(), [this](T* unused) { enqueue([unused] { delete unused; }); }};
  }

 private:
  std::mutex mutex_;
  std::condition_variable waiting_;
  std::deque<std::function<void()>> tasks_;
};

}  // namespace kinevox
