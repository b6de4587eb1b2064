#include "jobs/worker.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/environment.h"

namespace kinevox {
namespace {

constexpr const char* kReinstall = "Build or install Kinevox again.";

// libtorch's OpenMP threads would spin for milliseconds after each loop, on the cores that our own kernels need next.
// Their library reads this before the worker's main can set it.
constexpr const char* kShortSpin = "GOMP_SPINCOUNT=2000";

std::filesystem::path runnable(const std::filesystem::path& program) {
  if (::access(program.c_str(), X_OK) == 0) return program;
  throw Error({.code = ErrorCode::unavailable,
               .cause = fmt::format("{}, which runs the models, is missing or cannot be run.", program.string()),
               .remedy = kReinstall});
}

Error death(ExitStatus status) {
  if (status.signal == SIGKILL) {
    return Error({.code = ErrorCode::out_of_memory,
                  .cause = "The worker process was killed, which the system does when memory runs out.",
                  .remedy = "Close other programs, or use a smaller model; `kinevox doctor` shows what fits."});
  }
  if (status.signal == SIGPIPE) {
    return Error({.code = ErrorCode::io, .cause = "The program that was reading the audio closed it before its end."});
  }
  if (status.signal == SIGINT || status.signal == SIGTERM || status.signal == SIGHUP) {
    return Error({.code = ErrorCode::cancelled, .cause = "Another program stopped the worker process."});
  }
  if (status.signal == SIGBUS) {
    return Error({.code = ErrorCode::io,
                  .cause = "The worker process lost a file that it was reading (a bus error).",
                  .remedy = "Check that the model's disk is connected and that nothing is rewriting the model."});
  }
  if (status.code == 127) {  // The dynamic loader's, which has printed the library's name.
    return Error({.code = ErrorCode::unavailable,
                  .cause = "The worker process could not load a library that it needs.",
                  .remedy = kReinstall});
  }
  const std::string how = status.signal != 0 ? ::strsignal(status.signal) : fmt::format("exit status {}", status.code);
  return Error({.code = ErrorCode::internal,
                .cause = fmt::format("The worker process crashed ({}).", how),
                .remedy = "Please report this, with the command that caused it and what `kinevox doctor` prints."});
}

}  // namespace

std::filesystem::path worker_program() { return executable_folder() / "kinevox-worker-torch"; }

Worker::Worker(const std::filesystem::path& program, std::pair<Channel, Channel> ends)
    : channel_(std::move(ends.first)),
      process_(runnable(program), {std::to_string(ends.second.descriptor())}, ends.second.descriptor(), {kShortSpin}) {}

template <class Progress, class Events>
Reply Worker::ask(const Order& order, int file, const Events& events) {
  channel_.send(encode(order), file);  // If the worker is dead already, receiving finds that out too.
  while (const auto message = channel_.receive()) {
    Reply reply = decode_reply(message->bytes);
    if (const auto* progress = std::get_if<Progress>(&reply)) {
      events.progress(*progress);
    } else if (const auto* warning = std::get_if<Warning>(&reply)) {
      events.warning(warning->text);
    } else if (const auto* error = std::get_if<Error::Details>(&reply)) {
      throw Error(*error);
    } else {
      return reply;
    }
  }
  throw death(process_.stop());
}

SpeechResult Worker::speak(const SpeakOrder& order, int output, const SpeechEvents& events) {
  return std::get<SpeechResult>(ask(order, output, events));
}

void Worker::check(const CheckOrder& order) { std::get<Accepted>(ask(order)); }

PlannedVideo Worker::plan(const PlanVideoOrder& order) { return std::get<PlannedVideo>(ask(order)); }

VideoResult Worker::make_video(const VideoOrder& order, int output, const VideoEvents& events) {
  return std::get<VideoResult>(ask<VideoProgress>(order, output, events));
}

WorkerSurvey Worker::survey() { return std::get<WorkerSurvey>(ask(SurveyOrder{})); }

}  // namespace kinevox
