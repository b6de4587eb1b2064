#include "jobs/worker_lost.h"

#include <fmt/core.h>

#include <csignal>
#include <cstring>

#include "base/process.h"
#include "request/messages.h"

namespace kinevox {

WorkerLost death_of_worker(const ExitStatus& status) {
  if (status.signal == SIGKILL) {
    return WorkerLost({.code = ErrorCode::out_of_memory,
                       .cause = "The worker process was killed, which the system does when memory runs out.",
                       .remedy = "Close other programs, or use a smaller model; `kinevox doctor` shows what fits."});
  }
  if (status.signal == SIGINT || status.signal == SIGTERM || status.signal == SIGHUP) {
    return WorkerLost({.code = ErrorCode::cancelled, .cause = "Another program stopped the worker process."});
  }
  if (status.signal == SIGBUS) {
    return WorkerLost({.code = ErrorCode::io,
                       .cause = "The worker process lost a file that it was reading (a bus error).",
                       .remedy = "Check that the model's disk is connected and that nothing is rewriting the model."});
  }
  if (status.code == 127) {  // The dynamic loader's, which has printed the library's name.
    return WorkerLost({.code = ErrorCode::unavailable,
                       .cause = "The worker process could not load a library that it needs.",
                       .remedy = "Build or install Kinevox again."});
  }
  if (status.code == Fatal::kExitCode) {
    return WorkerLost({.code = ErrorCode::unavailable,
                       .cause = "The worker process ended, because its engine failed during another request.",
                       .remedy = "Try again."});
  }
  const std::string how = status.signal != 0 ? ::strsignal(status.signal) : fmt::format("exit status {}", status.code);
  return WorkerLost(
      {.code = ErrorCode::internal,
       .cause = fmt::format("The worker process crashed ({}).", how),
       .remedy = "Please report this, with the command that caused it and what `kinevox doctor` prints."});
}

}  // namespace kinevox
