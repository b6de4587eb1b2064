// One order in progress. It has a thread of its own, which does all that may wait on others: reading the parent's text,
// writing the output and sending events. So the compute thread waits for nobody.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>

#include "base/channel.h"
#include "request/messages.h"
#include "worker/compute_thread.h"
#include "worker/vitals.h"

namespace kinevox {

// Each wait here throws `cancelled` once the parent has stopped sending.
class Errand {
 public:
  // The order has been read from `line`.
  Errand(const Channel& line, ComputeThread& compute, Vitals& vitals);
  ~Errand() { line_.hang_up(); }

  std::stop_token stop() const { return stop_.get_token(); }
  ComputeThread& compute_thread() const { return compute_; }
  Vitals& vitals() const { return vitals_; }

  void send(const Reply& reply);

  // The text that has come since the last call.
  std::optional<MoreText> take_text(bool wait);

  // Waits for a turn of `work` on the compute thread, and meanwhile runs the chores that it posts. Whatever is thrown
  // here, `work` is not running by then. If the engine itself fails, the process ends.
  void compute(const std::function<void()>& work);

  // The same for work that takes turns with other orders, until it gives true.
  void compute_in_turns(const std::function<bool()>& work);

  // Has the order's own thread run `chore`, at once if that is the caller. From `work`, it counts as an advance.
  void post(std::function<void()> chore);

 private:
  void listen();
  void ask_for_turn(const std::function<bool()>& work);
  void take_turn(const std::function<bool()>& work);
  void run_chores();
  void check_stop() const;

  const Channel& line_;
  ComputeThread& compute_;
  Vitals& vitals_;
  const std::thread::id own_thread_ = std::this_thread::get_id();
  std::stop_source stop_;
  std::mutex sending_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<MoreText> text_;
  std::deque<std::function<void()>> chores_;
  const Vitals::Effort* effort_ = nullptr;      // These four are of the current turn.
  std::shared_ptr<std::atomic<bool>> decided_;  // Whoever sets it first decides whether that is taken or withdrawn.
  bool turn_over_ = false;
  std::exception_ptr failure_;

  std::jthread listener_;
};

}  // namespace kinevox
