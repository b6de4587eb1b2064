#include "base/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/error.h"
#include "base/platform.h"

namespace kinevox {

std::unique_lock<std::mutex> defer_spawning() {
  static auto* const mutex = new std::mutex;  // Never destroyed, since threads may outlive main().
  return std::unique_lock(*mutex);
}

ChildProcess::ChildProcess(const std::filesystem::path& program, std::vector<std::string> arguments, int shared,
                           std::vector<std::string> defaults) {
  arguments.insert(arguments.begin(), program.string());
  std::vector<char*> argv(arguments.size() + 1, nullptr);
  for (std::size_t i = 0; i < arguments.size(); ++i) argv[i] = arguments[i].data();
  std::vector<char*> environment;
  for (char** setting = platform::environment(); *setting != nullptr; ++setting) environment.push_back(*setting);
  for (std::string& setting : defaults) environment.push_back(setting.data());  // getenv takes the first.
  environment.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  // There and back clears close-on-exec, in the child alone. On macOS a copy onto itself would not.
  ::posix_spawn_file_actions_adddup2(&actions, shared, STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, shared);
  ::posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  // Reading the terminal from a background group would stop the child for good.
  if (::isatty(STDIN_FILENO) != 0) ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setsigdefault(&attributes, &all);

  const auto lock = defer_interrupts();
  const auto no_new_sockets = defer_spawning();
  const int failure = ::posix_spawn(&pid_, program.c_str(), &actions, &attributes, argv.data(), environment.data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    pid_ = 0;
    errno = failure;
    throw io_error("start", program.string());
  }
}

ExitStatus ChildProcess::stop() {
  auto lock = defer_interrupts();
  if (pid_ == 0 || status_) return status_.value_or(ExitStatus());
  ::kill(-pid_, SIGKILL);

  // Giving back gigabytes takes time, in which other threads may want the lock. Until it is reaped, its id stays ours.
  lock.unlock();
  siginfo_t ending{};
  while (::waitid(P_PID, pid_, &ending, WEXITED | WNOWAIT) < 0 && errno == EINTR) {
  }
  lock.lock();
  if (!status_) {
    int status = 0;  // Not `ending`: macOS's waitid() also returns for a child that is only stopped.
    ::waitpid(pid_, &status, 0);
    status_ = WIFEXITED(status) ? ExitStatus{.code = WEXITSTATUS(status)} : ExitStatus{.signal = WTERMSIG(status)};
  }
  return *status_;
}

}  // namespace kinevox
