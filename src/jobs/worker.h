// The parent's side of a worker process.
#pragma once

#include <filesystem>
#include <utility>

#include "base/channel.h"
#include "base/process.h"
#include "request/messages.h"

namespace kinevox {

// The worker's program, which is installed beside ours.
std::filesystem::path worker_program();

// Each call waits for the worker's answer. It throws the worker's own Error, or one that says how the worker died.
// Destroying this kills the process: exit is the only trusted way to give memory back.
class Worker {
 public:
  // Returns at once, while the process loads its libraries.
  explicit Worker(const std::filesystem::path& program) : Worker(program, Channel::open()) {}

  SpeechResult speak(const SpeakOrder& order, int output, const SpeechEvents& events);
  void check(const CheckOrder& order);
  PlannedVideo plan(const PlanVideoOrder& order);
  VideoResult make_video(const VideoOrder& order, int output, const VideoEvents& events);
  WorkerSurvey survey();

 private:
  Worker(const std::filesystem::path& program, std::pair<Channel, Channel> ends);

  template <class Progress = SpeechProgress, class Events = SpeechEvents>
  Reply ask(const Order& order, int file = -1, const Events& events = {});

  Channel channel_;
  ChildProcess process_;
};

}  // namespace kinevox
