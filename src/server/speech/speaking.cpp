#include "server/speech/speaking.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <tuple>
#include <utility>

#include "base/sockets.h"
#include "base/stopwatch.h"
#include "server/wire.h"

namespace kinevox::speech {
namespace {

constexpr const char* kKind = "stream";
constexpr const char* kOutputName = "the audio";

// Empties a worker's output into a spool as fast as it comes. A socket, unlike a pipe, can be ended while a worker that
// is yet to notice a cancel still has it open.
class Drain {
 public:
  // It puts whole multiples of `unit` bytes. If it fails, it fires `stop`.
  Drain(Spool& spool, std::size_t unit, std::stop_source stop) : spool_(spool), unit_(unit), stop_(std::move(stop)) {
    std::tie(reader_, writer_) = open_socket_pair();
  }

  int output() const { return writer_.get(); }

  void start() {
    thread_ = std::jthread([this] {
      try {
        copy();
      } catch (const std::exception&) {
        failure_ = std::current_exception();
        stop_.request_stop();
      }
    });
  }

  // Returns when all that was written is in the spool. Gives its own failure, if it had one.
  std::exception_ptr finish() {
    ::shutdown(writer_.get(), SHUT_WR);
    thread_ = {};
    return failure_;
  }

 private:
  void copy() {
    std::array<char, Spool::kMostTaken> buffer{};
    for (std::string pending;;) {
      const ssize_t count = ::read(reader_.get(), buffer.data(), buffer.size());
      if (count == 0) return;
      if (count < 0 && errno != EINTR) throw io_error("read", kOutputName);
      if (count > 0) pending.append(buffer.data(), count);
      const std::size_t whole = pending.size() / unit_ * unit_;
      spool_.put(std::string_view(pending).substr(0, whole));
      pending.erase(0, whole);
    }
  }

  Spool& spool_;
  std::size_t unit_;
  std::stop_source stop_;
  Descriptor reader_;
  Descriptor writer_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace

nlohmann::ordered_json opening_json(const Account& account) {
  return {{"voice", or_null(account.start.voice)},
          {"device", to_string(account.start.device)},
          {"reason", account.route.reason}};
}

nlohmann::ordered_json closing_json(const Account& account) {
  return {
      {"duration", account.result.duration}, {"truncated", account.result.truncated}, {"warnings", account.warnings}};
}

Account speak(const Services& services, const Performance& performance, Slot slot, int output,
              const std::function<void(const Account&)>& started) {
  const Order& order = performance.order;
  const Stopwatch clock;
  ObservedRun observed(services.telemetry, {performance.id, kKind, order.model(), order.request().quantize});
  const Slot held = std::move(slot);  // Given back before `observed` waits for the disk.
  Account account{.warnings = order.warnings()};
  const SpeechEvents events{
      .started =
          [&](const SpeechStart& start) {
            account.start = start;
            if (started) started(account);
            observed.phase("speaking");
          },
      .warning = [&](const std::string& text) { account.warnings.push_back(order.reword(text)); }};
  const Run run{.id = performance.id,
                .stop = performance.stop,
                .events = observed.events({.routed = [&](const Route& route) { account.route = route; }})};
  try {
    account.result = services.speech.speak(order.request(), {output, kOutputName, /*may_kill=*/false}, events, run,
                                           performance.feed);
  } catch (const std::exception& exception) {
    observed.fail(exception);
    services.metrics.count_failed_run(kKind, exception, clock.seconds());
    throw;
  }
  observed.succeed(to_string(account.result.quantize));
  services.metrics.count_run(kKind, "succeeded", clock.seconds());
  return account;
}

Utterance::Utterance(const Services& services, const Performance& performance, Slot slot)
    : performance_(performance),
      spool_(services.uploads.spool_folder()),
      thread_([this, &services, slot = std::move(slot)](const std::stop_token& unwanted) mutable {
        try {
          run(services, std::move(slot), unwanted);
          spool_.end();
        } catch (const std::exception&) {
          spool_.end(std::current_exception());
        }
      }) {}

std::string Utterance::next() {
  try {
    return spool_.take(performance_.stop);
  } catch (const std::exception& exception) {
    performance_.order.rethrow(exception);
  }
}

void Utterance::run(const Services& services, Slot slot, const std::stop_token& unwanted) {
  std::stop_source stop;
  const auto cancel = [&] { stop.request_stop(); };
  const std::stop_callback on_leaving(performance_.stop, cancel);
  const std::stop_callback on_destruction(unwanted, cancel);
  Performance ours = performance_;
  ours.stop = stop.get_token();

  Drain drain(spool_, ours.order.request().format == AudioFormat::pcm ? 2 : 1, stop);
  std::exception_ptr failure;
  try {
    closing_ = speak(services, ours, std::move(slot), drain.output(), [&](const Account& account) {
      opening_ = account;
      drain.start();  // Only now, so that whoever has audio can read the opening.
    });
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  if (const std::exception_ptr cause = drain.finish()) failure = cause;
  if (failure) std::rethrow_exception(failure);
}

}  // namespace kinevox::speech
