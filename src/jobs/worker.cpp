#include "jobs/worker.h"

#include <atomic>
#include <optional>
#include <thread>

#include "base/process.h"
#include "base/stopwatch.h"

namespace kinevox {
namespace {

constexpr double kMemoryInterval = 0.25;  // Seconds.

WorkerLost stopped(const char* cause) {
  return WorkerLost({.code = ErrorCode::unavailable, .cause = cause, .remedy = "Try again."});
}

// One order, from sending it to its answer. However this ends, the worker is told to drop an order that it still has.
class Call {
 public:
  Call(WorkerProcess& process, const WorkerTimeouts& timeouts, const OrderControl& control)
      : process_(process), timeouts_(timeouts), control_(control), line_(process) {}

  ~Call() {
    if (pending_) cancel();
    if (pending_ && control_.may_kill && !is_dropped_in_time() && !control_.is_shared()) {
      process_.end(stopped("The worker process was killed, because another request in it would not be cancelled."));
    }
    line_.hang_up();
  }

  // Receiving finds out if this fails.
  void send(const Order& order, int file = -1) {
    if (control_.stop.stop_requested()) return;
    pending_ = true;
    line_.send(encode(order), file);
  }

  void send_text(TextFeed& feed) {
    feeder_ = std::jthread([this, &feed](const std::stop_token& stop) {
      try {
        while (const std::optional<MoreText> more = feed.take(stop)) {
          if (!line_.send(encode(*more)) || more->last) return;
        }
      } catch (const std::exception&) {
        line_.stop_sending();  // The order then ends as cancelled, and not as if its text had.
      }
    });
  }

  template <class Answer, class Events = SpeechEvents>
  Answer receive(const Events& events = {}) {
    while (true) {
      Reply reply = next_reply();
      if (const auto* memory = std::get_if<WorkerMemory>(&reply)) {
        process_.record(*memory);
        control_.memory(*memory);
      } else if (const auto* warning = std::get_if<Warning>(&reply)) {
        events.warning(warning->text);
      } else if (!pass_on(reply, events)) {
        pending_ = false;
        if (const auto* error = std::get_if<Error::Details>(&reply)) throw Error(*error);
        if (const auto* fatal = std::get_if<Fatal>(&reply)) {
          process_.end(death_of_worker({.code = Fatal::kExitCode}));
          throw Error(fatal->error);
        }
        return std::get<Answer>(std::move(reply));
      }
    }
  }

 private:
  static bool pass_on(const Reply& reply, const SpeechEvents& events) {
    if (const auto* start = std::get_if<SpeechStart>(&reply)) events.started(*start);
    if (const auto* progress = std::get_if<SpeechProgress>(&reply)) events.progress(*progress);
    return std::holds_alternative<SpeechStart>(reply) || std::holds_alternative<SpeechProgress>(reply);
  }

  static bool pass_on(const Reply& reply, const VideoEvents& events) {
    if (const auto* progress = std::get_if<VideoProgress>(&reply)) events.progress(*progress);
    if (const auto* still = std::get_if<Still>(&reply)) events.preview(still->jpeg);
    return std::holds_alternative<VideoProgress>(reply) || std::holds_alternative<Still>(reply);
  }

  Reply next_reply() {
    bool ready = false;
    while (!ready && !control_.stop.stop_requested()) {
      if (clock_.seconds() >= memory_due_) {
        control_.memory(process_.memory());
        memory_due_ = clock_.seconds() + kMemoryInterval;
      }
      ready = line_.wait(memory_due_ - clock_.seconds());
    }
    const std::optional<Channel::Message> message = ready ? line_.receive() : std::nullopt;
    if (control_.stop.stop_requested()) {
      throw Error({.code = ErrorCode::cancelled, .cause = "The request was cancelled."});
    }
    if (!message) throw process_.end();
    return decode_reply(message->bytes);
  }

  // On any thread.
  void cancel() {
    double never = -1;
    cancelled_at_.compare_exchange_strong(never, clock_.seconds());
    if (control_.may_kill) {
      line_.stop_sending();
    } else {
      line_.hang_up();
    }
  }

  // The worker closes its end when it has let go of the order.
  bool is_dropped_in_time() const {
    const auto left = [&] { return cancelled_at_ + timeouts_.cancel - clock_.seconds(); };
    while (line_.wait(left())) {
      if (!line_.receive()) return true;
    }
    return false;
  }

  WorkerProcess& process_;
  const WorkerTimeouts& timeouts_;
  const OrderControl& control_;
  const Stopwatch clock_;
  const WorkerProcess::Line line_;
  double memory_due_ = kMemoryInterval;
  bool pending_ = false;  // The worker has the order.
  std::atomic<double> cancelled_at_ = -1;
  const std::stop_callback<std::function<void()>> on_stop_{control_.stop, [this] { cancel(); }};
  std::jthread feeder_;
};

template <class Answer>
Answer ask(Call&& call, const Order& order) {
  call.send(order);
  return call.receive<Answer>();
}

}  // namespace

std::filesystem::path worker_program(const std::filesystem::path& folder, const std::string& engine) {
  return folder / ("kinevox-worker-" + engine);
}

void Worker::kill() { process_.end(stopped("The worker process was stopped.")); }

void Worker::load(const LoadOrder& order, const OrderControl& control) {
  ask<Accepted>(Call(process_, timeouts_, control), order);
}

SpeechResult Worker::speak(const SpeakOrder& order, int output, const SpeechEvents& events, const OrderControl& control,
                           TextFeed* feed) {
  Call call(process_, timeouts_, control);
  call.send(SpeakOrder{order.request, order.model, order.output_name, /*more_text=*/feed != nullptr}, output);
  if (feed != nullptr) call.send_text(*feed);
  return call.receive<SpeechResult>(events);
}

VideoResult Worker::make_video(VideoOrder order, int output, const VideoEvents& events, const OrderControl& control) {
  Call call(process_, timeouts_, control);
  order.preview = static_cast<bool>(events.preview);
  call.send(order, output);
  return call.receive<VideoResult>(events);
}

EnhancedPrompt Worker::enhance(const EnhanceOrder& order, const VideoEvents& events, const OrderControl& control) {
  Call call(process_, timeouts_, control);
  call.send(order);
  return call.receive<EnhancedPrompt>(events);
}

void Worker::import_embeddings(const ImportEmbeddingsOrder& order, int output, const OrderControl& control) {
  Call call(process_, timeouts_, control);
  call.send(order, output);
  call.receive<Accepted>();
}

ImageResult Worker::make_image(const ImageOrder& order, int output, const VideoEvents& events,
                               const OrderControl& control) {
  Call call(process_, timeouts_, control);
  call.send(order, output);
  return call.receive<ImageResult>(events);
}

void Worker::load_whisper(const LoadWhisperOrder& order, const OrderControl& control) {
  ask<Accepted>(Call(process_, timeouts_, control), order);
}

Transcript Worker::transcribe(const TranscribeOrder& order, const SpeechEvents& events, const OrderControl& control) {
  Call call(process_, timeouts_, control);
  call.send(order);
  return call.receive<Transcript>(events);
}

Verdict Worker::verify(const VerifyOrder& order, const OrderControl& control) {
  return ask<Verdict>(Call(process_, timeouts_, control), order);
}

JoinedBook Worker::join_book(JoinBookOrder order, int output, const SpeechEvents& events, const OrderControl& control) {
  Call call(process_, timeouts_, control);
  call.send(std::move(order), output);
  return call.receive<JoinedBook>(events);
}

void Worker::check(const CheckOrder& order, const OrderControl& control) {
  ask<Accepted>(Call(process_, timeouts_, control), order);
}

SpeechPreview Worker::preview(const PreviewOrder& order, const OrderControl& control) {
  return ask<SpeechPreview>(Call(process_, timeouts_, control), order);
}

Book Worker::read_book(const ReadBookOrder& order, const OrderControl& control) {
  return ask<Book>(Call(process_, timeouts_, control), order);
}

InspectedRecording Worker::inspect(const InspectOrder& order, const OrderControl& control) {
  return ask<InspectedRecording>(Call(process_, timeouts_, control), order);
}

PlannedVideo Worker::plan(const PlanVideoOrder& order, const OrderControl& control) {
  return ask<PlannedVideo>(Call(process_, timeouts_, control), order);
}

PlannedImage Worker::plan(const PlanImageOrder& order, const OrderControl& control) {
  return ask<PlannedImage>(Call(process_, timeouts_, control), order);
}

MediaInfo Worker::describe(const DescribeMediaOrder& order, const OrderControl& control) {
  return ask<MediaInfo>(Call(process_, timeouts_, control), order);
}

void Worker::add_subtitles(const SubtitleOrder& order, int output, const OrderControl& control) {
  Call call(process_, timeouts_, control);
  call.send(order, output);
  call.receive<Accepted>();
}

Still Worker::still(const StillOrder& order, const OrderControl& control) {
  return ask<Still>(Call(process_, timeouts_, control), order);
}

WorkerSurvey Worker::survey(const SurveyOrder& order) {
  return ask<WorkerSurvey>(Call(process_, timeouts_, {}), order);
}

}  // namespace kinevox
