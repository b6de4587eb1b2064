#include "cli/qualify/program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/wording.h"

namespace kinevox {
namespace {

// The shell becomes the program. It leaves a watcher in the group, which kills that when our end of a pipe closes. The
// watcher is no child of the program's, and so no part of a server's process tree.
constexpr const char* kLaunch = R"(exec >"$1" 2>"$2"
({ read -r _; kill -s KILL 0; } <"/dev/fd/$3" &)
shift 3
exec "$@")";

// It stays to be reaped, so that its id stays ours.
bool wait_for_exit(pid_t pid, int options) {
  siginfo_t ending{};
  while (::waitid(P_PID, pid, &ending, WEXITED | WNOWAIT | options) != 0) {
    if (errno != EINTR) return true;
  }
  return ending.si_pid != 0;
}

}  // namespace

Program::Program(const std::vector<std::string>& command, const std::filesystem::path& stem)
    : name_(command.at(0)), output_(stem.string() + ".out"), log_(stem.string() + ".log") {
  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) throw io_error("open", "a pipe");
  const Descriptor watched(ends[0]);
  lifeline_ = Descriptor(ends[1]);
  ::fcntl(lifeline_.get(), F_SETFD, FD_CLOEXEC);

  std::vector<std::string> arguments = {"-c", kLaunch, "sh", output_, log_, std::to_string(watched.get())};
  arguments.insert(arguments.end(), command.begin(), command.end());
  child_.emplace("/bin/sh", std::move(arguments), watched.get());
}

bool Program::has_ended() const { return wait_for_exit(pid(), WNOHANG); }

std::string Program::finish() {
  wait_for_exit(pid(), 0);
  const auto [code, signal] = child_->stop();
  if (code == 0 && signal == 0) return read_file(output_);
  std::string said = read_file(log_);
  said.erase(said.find_last_not_of('\n') + 1);
  said.erase(0, said.rfind('\n') + 1);
  throw Error(
      {.code = ErrorCode::unavailable,
       .cause = fmt::format("{} failed ({}){}{}.", name_,
                            signal != 0 ? ::strsignal(signal) : fmt::format("exit status {}", code),
                            said.empty() ? "" : ": ", printable(said.substr(0, said.find_last_not_of('.') + 1)))});
}

}  // namespace kinevox
