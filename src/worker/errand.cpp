#include "worker/errand.h"

#include <unistd.h>

#include <memory>
#include <utility>

#include "tensor/engine.h"

namespace kinevox {

Errand::Errand(const Channel& line, ComputeThread& compute, Vitals& vitals)
    : line_(line), compute_(compute), vitals_(vitals), listener_([this] { listen(); }) {}

void Errand::listen() {
  while (const std::optional<Channel::Message> message = line_.receive()) {
    const MoreText more = std::get<MoreText>(decode_order(message->bytes));
    const std::scoped_lock lock(mutex_);
    if (!text_) text_.emplace();
    text_->text += more.text;
    text_->last = more.last;
    changed_.notify_all();
  }
  stop_.request_stop();
}

void Errand::check_stop() const {
  if (stop_.stop_requested()) throw Error({.code = ErrorCode::cancelled, .cause = "The request was cancelled."});
}

void Errand::send(const Reply& reply) {
  const std::scoped_lock lock(sending_);
  line_.send(encode(reply));
}

std::optional<MoreText> Errand::take_text(bool wait) {
  std::unique_lock lock(mutex_);
  if (wait) changed_.wait(lock, stop(), [&] { return text_.has_value(); });
  check_stop();
  return std::exchange(text_, std::nullopt);
}

void Errand::compute(const std::function<void()>& work) {
  compute_in_turns([&] {
    work();
    return true;
  });
}

void Errand::ask_for_turn(const std::function<bool()>& work) {
  decided_ = std::make_shared<std::atomic<bool>>(false);
  compute_.enqueue([this, decided = decided_, &work] {
    if (!decided->exchange(true)) take_turn(work);
  });
}

void Errand::compute_in_turns(const std::function<bool()>& work) {
  turn_over_ = false;
  ask_for_turn(work);
  try {
    run_chores();
  } catch (...) {
    stop_.request_stop();
    std::unique_lock lock(mutex_);
    if (decided_->exchange(true)) changed_.wait(lock, [&] { return turn_over_; });
    chores_.clear();
    throw;
  }
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Errand::run_chores() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop(), [&] { return turn_over_ || !chores_.empty(); });
    check_stop();
    if (chores_.empty()) return;
    const std::function<void()> chore = std::move(chores_.front());
    chores_.pop_front();
    lock.unlock();
    chore();
  }
}

void Errand::take_turn(const std::function<bool()>& work) {
  bool done = true;
  std::exception_ptr failure;
  try {
    const Vitals::Effort effort(vitals_);
    effort_ = &effort;
    done = work();
  } catch (const Error&) {
    failure = std::current_exception();
  } catch (const std::exception& unforeseen) {
    // A device's errors are sticky, and an operation that broke off may have left it in any state.
    send(Fatal{as_engine_error(unforeseen).details()});
    ::_exit(Fatal::kExitCode);
  }
  const std::scoped_lock lock(mutex_);
  effort_ = nullptr;
  if (!done && !stop_.stop_requested()) {
    ask_for_turn(work);
    return;
  }
  failure_ = std::move(failure);
  turn_over_ = true;
  changed_.notify_all();
}

void Errand::post(std::function<void()> chore) {
  check_stop();
  if (std::this_thread::get_id() == own_thread_) {
    chore();
    return;
  }
  effort_->advance();
  const std::scoped_lock lock(mutex_);
  chores_.push_back(std::move(chore));
  changed_.notify_all();
}

}  // namespace kinevox
