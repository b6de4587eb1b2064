#include "base/log.h"

#include <fcntl.h>
#include <pthread.h>
#include <spdlog/async_logger.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/details/thread_pool.h>
#include <spdlog/sinks/base_sink.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <nlohmann/json.hpp>

#include "base/utc.h"

namespace kinevox {
namespace {

constexpr std::size_t kWaitingLines = 1024;  // Past this, the oldest are dropped.
constexpr std::size_t kLongestText = 1024;

// spdlog's own sink would hold stdio's lock while a pipe is full, and so block all else that prints or exits.
class StderrSink : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  void flush_through(spdlog::logger& logger) {
    std::unique_lock lock(flush_mutex_);
    const int before = flushes_;
    logger.flush();
    flushed_.wait_for(lock, std::chrono::seconds(1), [&] { return flushes_ != before; });
  }

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    if (mid_line_) put("\n");  // A line that a full disk tore must not spoil the next.
    if (!mid_line_) put({message.payload.data(), message.payload.size()});
  }

  void put(std::string_view rest) {
    while (!rest.empty()) {
      const ssize_t count = ::write(STDERR_FILENO, rest.data(), rest.size());
      if (count <= 0) return;
      rest.remove_prefix(count);
      mid_line_ = !rest.empty();
    }
  }

  void flush_() override {
    const std::lock_guard lock(flush_mutex_);
    ++flushes_;
    flushed_.notify_all();
  }

  bool mid_line_ = false;
  std::mutex flush_mutex_;
  std::condition_variable flushed_;
  int flushes_ = 0;
};

// The thread starts with every signal blocked, so it neither dies of SIGPIPE nor takes a signal meant for another.
std::shared_ptr<spdlog::details::thread_pool> start_writer() {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  auto writer = std::make_shared<spdlog::details::thread_pool>(kWaitingLines, 1);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return writer;
}

struct Log {
  std::shared_ptr<StderrSink> sink = std::make_shared<StderrSink>();
  std::shared_ptr<spdlog::details::thread_pool> writer = start_writer();
  std::shared_ptr<spdlog::logger> logger =
      std::make_shared<spdlog::async_logger>("", sink, writer, spdlog::async_overflow_policy::overrun_oldest);
};

std::atomic<Log*> the_log = nullptr;  // Never destroyed, which would wait for a writer that may be stuck.

}  // namespace

void start_log() {
  if (the_log != nullptr) return;
  if (::fcntl(STDERR_FILENO, F_GETFD) < 0) ::dup2(::open("/dev/null", O_RDWR), STDERR_FILENO);
  the_log = new Log;
  std::atexit(flush_log);
}

void log_event(std::string_view event, std::initializer_list<LogField> fields) {
  const Log* log = the_log;
  if (log == nullptr) return;
  nlohmann::ordered_json record = {{"time", format_utc(unix_seconds())}, {"event", event}};
  for (const LogField& field : fields) {
    auto& value = record[std::string(field.name)];
    if (const auto* text = std::get_if<std::string_view>(&field.value)) {
      value = text->substr(0, kLongestText);
    } else {
      std::visit([&](auto plain) { value = plain; }, field.value);
    }
  }
  const std::string line = record.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace) + '\n';
  log->logger->log(spdlog::level::info, spdlog::string_view_t(line));
}

void flush_log() {
  if (const Log* log = the_log) log->sink->flush_through(*log->logger);
}

}  // namespace kinevox
