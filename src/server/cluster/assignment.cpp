#include "server/cluster/assignment.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "base/log.h"
#include "base/stopwatch.h"
#include "hub/wording.h"
#include "jobs/ids.h"
#include "jobs/private_files.h"
#include "request/book_fields.h"
#include "request/image_fields.h"
#include "request/talk_fields.h"
#include "request/video_fields.h"

namespace kinevox::cluster {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr double kPulseSeconds = 0.25;
constexpr double kLookSeconds = 2;
constexpr double kReportSeconds = 1;   // At the least,
constexpr double kRestSeconds = 0.05;  // and at the most.
constexpr double kPassSeconds = 1;     // Or the same node would be handed the order again at once.

// A clip's plan counts its memory. Speech that fits no GPU goes to the CPU, whatever that has.
void check_memory_for_speech(const Services& services, const PreparedJob& prepared, const SpeechRequest& request) {
  if (!OrderedJson::parse(prepared.job.route).value("device", "").starts_with("cpu")) return;
  const std::string name = OrderedJson::parse(prepared.job.request).value("model", "");
  if (name.empty()) return;
  const std::int64_t needed = Runtime::speech_bytes(request, services.runtime.models().describe_speech(name), kHost);
  const std::int64_t total = services.runtime.hardware().memory_bytes;
  if (needed <= total) return;
  throw Error({.code = ErrorCode::out_of_memory,
               .field = "model",
               .cause = fmt::format("{} needs about {} of memory, and the machine has {}.", name, format_bytes(needed),
                                    format_bytes(total)),
               .remedy = "Use a smaller model, or add a node with more memory."});
}

// The order's files here, and its request checked just as if a client had sent it to this machine.
class Intake {
 public:
  Intake(const Bench& bench, const Order& order, const std::stop_token& stop)
      : request_(read_request(bench, order, stop)),
        inputs_(bench.services, request_.value(kKept, OrderedJson::object()).value("links", Links())) {
    Uploads& uploads = bench.services.uploads;
    for (const auto& [id, bytes] : order.input_bytes) {
      const SpoolName arriving(uploads);
      bench.exchange.get_file(order.ticket, id, bytes, new_private_file(arriving.path()).get(), stop);
      inputs_.add_copy(id, arriving);
    }
    const std::string kind = request_.value("kind", "");
    Fields fields((nlohmann::json(request_)));
    const auto prepare = [&](const auto& typed) { prepared_ = prepare_job(bench.services, typed, inputs_, stop); };
    if (kind == "speech") {
      const BookRequest book = read_book_request(fields, inputs_.finder());
      prepare(book);
      check_memory_for_speech(bench.services, prepared_, book.speech);
    } else if (kind == "talk") {
      prepare(read_talk_request(fields, inputs_.finder()));
    } else if (kind == "image") {
      prepare(read_image_request(fields, inputs_.finder()));
    } else {
      prepare(read_video_request(fields, inputs_.finder(), kind));
    }
  }

  // Its telemetry, profile and lease will name it as its server does.
  NewJob job_for(const Ticket& ticket) const {
    NewJob job = prepared_.job;
    OrderedJson request = OrderedJson::parse(job.request);
    request[kKept]["order"] = ticket.job;
    job.request = to_text(request);
    return job;
  }

  const PreparedJob& prepared() const { return prepared_; }

 private:
  static OrderedJson read_request(const Bench& bench, const Order& order, const std::stop_token& stop) {
    if (order.version != KINEVOX_VERSION) {
      throw Error({.code = ErrorCode::unavailable,
                   .cause = fmt::format("The node is Kinevox {}, and the server {}.", KINEVOX_VERSION, order.version),
                   .remedy = "Install the same version on both."});
    }
    return OrderedJson::parse(bench.exchange.get_text(order.ticket, kRequestFile, order.request_bytes, stop));
  }

  OrderedJson request_;
  Inputs inputs_;
  PreparedJob prepared_;
};

class Assignment {
 public:
  Assignment(const Bench& bench, const Message& pulled, const Order& order, const std::stop_token& stop)
      : bench_(bench),
        pulled_(pulled),
        order_(order),
        report_{.node = bench.name, .attempt = next_id("attempt_", "")},
        on_shutdown_(stop, [this] { stop_.request_stop(); }),
        pulse_([this](const std::stop_token& done) { pulse(done); }) {}

  Assignment(const Assignment&) = delete;
  Assignment& operator=(const Assignment&) = delete;

  ~Assignment() {
    try {
      if (!embeddings_.empty()) bench_.services.uploads.remove(embeddings_);
      if (!report_.job.id.empty()) bench_.services.queue.remove(report_.job.id);
    } catch (const std::exception& exception) {  // The next start clears the folder.
      log_event("job_not_deleted", {{"job", report_.job.id}, {"error", to_string(as_error(exception).code())}});
    }
  }

  // Throws why the node cannot do it, or `cancelled`.
  void run() {
    const std::stop_token stop = stop_.get_token();
    report_.job = bench_.services.queue.submit(Intake(bench_, order_, stop).job_for(order_.ticket)).job;
    log_event("order_taken", {{"job", report_.job.id}, {"order", order_.ticket.job}});
    follow(stop);
    for (; true; pause(kPulseSeconds, stop)) {
      check_stop(stop);
      try {
        return deliver(stop);
      } catch (const BrokerAway&) {
        continue;
      } catch (const Error& error) {
        if (error.code() == ErrorCode::cancelled || report_.job.error) throw;
        report_.job.error = error.details();  // As when the broker has no room for the output.
      }
    }
  }

 private:
  void follow(const std::stop_token& stop) {
    const Broker& broker = bench_.exchange.broker();
    while (!has_ended(report_.job.status)) {
      broker.send(news_subject(order_.ticket, kRunning), encode(report_));
      pause(kRestSeconds, stop);
      Job now = bench_.services.queue.wait(report_.job.id, report_.job.version, kReportSeconds, stop);
      check_stop(stop);
      if (now.preview && now.preview != report_.job.preview) {
        broker.send(news_subject(order_.ticket, kPreview), *now.preview);
      }
      report_.job = std::move(now);
    }
  }

  void deliver(const std::stop_token& stop) {
    const Exchange& exchange = bench_.exchange;
    if (!exchange.is_wanted(order_.ticket)) return;
    if (report_.job.error) {  // What was stored in vain may have left no room for the outcome.
      for (const std::string& name : {report_.attempt, embeddings_file(report_)}) exchange.discard(order_.ticket, name);
    } else {
      exchange.put_file(order_.ticket, report_.attempt, report_.job.file, stop);
      embeddings_ = OrderedJson::parse(report_.job.result).value("embeddings", "");
      if (!embeddings_.empty()) {
        report_.embeddings_bytes =
            exchange.put_file(order_.ticket, embeddings_file(report_), bench_.services.uploads.path(embeddings_), stop);
      }
    }
    exchange.put_outcome(order_.ticket, report_);
  }

  // The word of a withdrawal may be lost with the link, so the stream is asked too.
  void pulse(const std::stop_token& done) {
    for (Stopwatch looked; !done.stop_requested(); pause(kPulseSeconds, done)) {
      bench_.exchange.broker().keep(pulled_);
      if (!withdrawals_.next(0) && looked.seconds() < kLookSeconds) continue;
      looked = {};
      try {
        if (!bench_.exchange.is_wanted(order_.ticket)) break;
      } catch (const Error&) {
        continue;
      }
    }
    stop_.request_stop();
  }

  const Bench& bench_;
  const Message& pulled_;
  const Order& order_;
  const Subscription withdrawals_ = bench_.exchange.broker().subscribe(withdrawal_subject(order_.ticket));
  Report report_;
  std::string embeddings_;  // Their upload's id.
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_shutdown_;
  std::jthread pulse_;
};

}  // namespace

Answer answer(const Bench& bench, const Order& order, const std::stop_token& stop) {
  try {
    const Intake intake(bench, order, stop);
    const NewJob& job = intake.prepared().job;
    return {.request = job.request,
            .abridged = job.abridged.value_or(""),
            .extension = job.extension,
            .route = job.route,
            .notes = job.notes,
            .plan = intake.prepared().plan};
  } catch (const std::exception& exception) {
    return {.error = as_error(exception).details()};
  }
}

std::optional<Error::Details> carry_out(const Bench& bench, const Message& pulled, const Order& order,
                                        const std::stop_token& stop) {
  const Broker& broker = bench.exchange.broker();
  std::optional<Error::Details> why;
  try {
    Assignment(bench, pulled, order, stop).run();
    broker.acknowledge(pulled);
  } catch (const FileGone&) {
    broker.acknowledge(pulled);  // If its server still wants it, it offers it anew.
  } catch (const BrokerAway&) {
    broker.give_back(pulled, 0);
  } catch (const std::exception& exception) {
    if (const Error error = as_error(exception); error.code() != ErrorCode::cancelled) why = error.details();
    why ? pass(bench, pulled, order, *why) : broker.give_back(pulled, 0);
  }
  return why;
}

void pass(const Bench& bench, const Message& pulled, const Order& order, const Error::Details& why) {
  const Broker& broker = bench.exchange.broker();
  broker.send(news_subject(order.ticket, kPassed), encode(Report{.node = bench.name, .job = {.error = why}}));
  broker.give_back(pulled, kPassSeconds);
}

}  // namespace kinevox::cluster
