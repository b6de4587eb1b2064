#include "server/cluster/remote_run.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/log.h"
#include "base/stopwatch.h"
#include "jobs/private_files.h"
#include "server/submission.h"

namespace kinevox::cluster {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr double kAskSeconds = 2;      // News may be lost, so the streams are asked too.
constexpr double kSilenceSeconds = 3;  // A node that runs the job reports every second.
constexpr double kStuckSeconds = 1;

class RemoteRun {
 public:
  RemoteRun(const Exchange& exchange, Uploads& uploads, const RemoteJob& remote, const std::stop_token& stop)
      : exchange_(exchange),
        uploads_(uploads),
        remote_(remote),
        stop_(stop),
        news_(exchange.broker().subscribe(news_subject(remote.ticket, "*"))) {}

  std::string run() {
    while (true) {
      try {
        if (std::optional<std::string> result = look()) return *std::move(result);
        if (std::exchange(was_away_, false)) waiting_for_.clear();
      } catch (const BrokerAway& away) {
        was_away_ = true;
        waiting_for_ = exchange_.broker().is_closed()
                           ? "The broker has refused the server's credentials. Mend them, and restart the server."
                           : away.details().cause;
      }
      listen();
    }
  }

 private:
  // A node stores its outcome before it acknowledges, so with neither order nor outcome the broker has lost the job.
  std::optional<std::string> look() {
    if (was_away_) exchange_.declare();
    const bool offered = exchange_.is_offered(remote_.pool, remote_.ticket);
    if (const std::optional<Report> outcome = exchange_.outcome(remote_.ticket)) {
      try {
        return collect(*outcome);
      } catch (const FileGone&) {
        exchange_.withdraw(remote_.ticket);
      }
    } else if (offered) {
      return std::nullopt;
    }
    const Job& job = remote_.job;
    if (!job.inputs.empty()) show({.phase = "sending"});
    exchange_.offer(remote_.pool,
                    exchange_.put_order(remote_.ticket, job.request, paths_of(uploads_, job.inputs), stop_));
    attempt_.clear();
    silence_ = {};
    return std::nullopt;
  }

  void listen() {
    for (const Stopwatch clock; clock.seconds() < kAskSeconds;) {
      check_stop(stop_);
      const bool waiting = attempt_.empty() || silence_.seconds() > kSilenceSeconds;
      remote_.stuck(waiting && silence_.seconds() > kStuckSeconds);
      if (waiting) show({.phase = "waiting_for_node", .detail = waiting_for_});
      const std::optional<Message> news = news_.next(0.05);
      if (!news) continue;
      const std::string kind = news->subject.substr(news->subject.rfind('.') + 1);
      if (kind == kEnded) return;
      if (kind == kPreview) {
        remote_.events.preview(news->data);
      } else if (const std::optional<Report> report = decode<Report>(news->data); report && kind == kRunning) {
        follow(*report);
      } else if (report && report->job.error) {
        waiting_for_ = fmt::format("{} cannot take it: {}", report->node, report->job.error->cause);
      }
    }
  }

  // A node that was only cut off may run on beside the one that took over, and either may finish first.
  void follow(const Report& report) {
    const bool is_new = count(report);
    if (!is_new && report.attempt != attempt_ && silence_.seconds() < kSilenceSeconds) return;
    attempt_ = report.attempt;
    silence_ = {};
    waiting_for_ = fmt::format("{} has fallen silent.", report.node);
    relay(report);
    show(report.job.progress.phase.empty() ? JobProgress{.phase = "preparing"} : report.job.progress);
  }

  bool count(const Report& report) {
    if (!attempts_.insert(report.attempt).second) return false;
    if (std::ssize(attempts_) > Queue::kMaxInterruptions) {
      throw Error(
          {.code = ErrorCode::internal,
           .cause = fmt::format("{} nodes in turn were lost while they ran this job.", Queue::kMaxInterruptions),
           .remedy = "See their systems' logs for the reason, which is often a lack of memory."});
    }
    log_event("job_taken", {{"job", remote_.job.id}, {"node", report.node}});
    if (attempts_.size() > 1) remote_.events.note(fmt::format("The node {} took the job over.", report.node));
    return true;
  }

  void relay(const Report& report) {
    if (OrderedJson route = OrderedJson::parse(report.job.route); route.is_object()) {
      route["node"] = report.node;
      if (const std::string text = to_text(route); std::exchange(route_, text) != text) remote_.events.routed(text);
    }
    for (const std::string& note : report.job.notes) {
      if (remarks_.insert(note).second) remote_.events.note(note);
    }
    for (const std::string& warning : report.job.warnings) {
      if (remarks_.insert(warning).second) remote_.events.warning(warning);
    }
  }

  void show(const JobProgress& progress) {
    if (std::exchange(shown_, progress) != progress) remote_.events.progress(progress);
  }

  std::string collect(const Report& outcome) {
    count(outcome);
    remote_.stuck(false);
    relay(outcome);
    if (outcome.job.error) throw Error(*outcome.job.error);
    exchange_.get_file(remote_.ticket, outcome.attempt, outcome.job.file_bytes, remote_.output, stop_);
    if (outcome.embeddings_bytes == 0) return outcome.job.result;

    const SpoolName embeddings(uploads_);
    exchange_.get_file(remote_.ticket, embeddings_file(outcome), outcome.embeddings_bytes,
                       new_private_file(embeddings.path()).get(), stop_);
    OrderedJson result = OrderedJson::parse(outcome.job.result);
    result["embeddings"] = keep_embeddings(uploads_, embeddings, remote_.job.id);
    return to_text(result);
  }

  const Exchange& exchange_;
  Uploads& uploads_;
  const RemoteJob& remote_;
  const std::stop_token& stop_;
  const Subscription news_;
  bool was_away_ = false;
  std::set<std::string> attempts_;
  std::string attempt_;  // The one that is shown.
  Stopwatch silence_;    // Since that last reported, or since the offer.
  std::string waiting_for_;

  // As they were last passed on. Each event is a new version of the job.
  JobProgress shown_;
  std::string route_;
  std::set<std::string> remarks_;
};

}  // namespace

std::string run_remotely(const Exchange& exchange, Uploads& uploads, const RemoteJob& remote,
                         const std::stop_token& stop) {
  return RemoteRun(exchange, uploads, remote, stop).run();
}

std::map<std::string, std::filesystem::path> paths_of(const Uploads& uploads, const std::vector<std::string>& ids) {
  std::map<std::string, std::filesystem::path> paths;
  for (const std::string& id : ids) paths[id] = uploads.path(id);
  return paths;
}

}  // namespace kinevox::cluster
