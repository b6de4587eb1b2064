#include "cli/client/job_watch.h"

#include <chrono>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "base/files.h"
#include "cli/visual/report.h"
#include "jobs/job.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;
using Lines = std::vector<std::string>;

constexpr double kPatienceSeconds = 60;
constexpr std::chrono::milliseconds kRetryInterval{200};

bool has_ended(const Json& job) {
  const std::optional<JobStatus> status = parse_job_status(job.at("status").get<std::string>());
  return !status || kinevox::has_ended(*status);
}

std::optional<VideoProgress> video_progress(const Json& progress) {
  for (int i = 0; i <= static_cast<int>(VideoPhase::writing); ++i) {
    const auto phase = static_cast<VideoPhase>(i);
    if (progress.at("phase").get<std::string>() != to_string(phase)) continue;
    return VideoProgress{.phase = phase,
                         .done = progress.at("step"),
                         .total = progress.at("steps"),
                         .part = progress.value("part", 0),
                         .parts = progress.value("parts", 1),
                         .fraction = progress.at("fraction")};
  }
  return std::nullopt;
}

class JobDisplay {
 public:
  JobDisplay(StatusLine& line, const Rewording& reword) : line_(line), video_(line), reword_(reword) {}

  void show(const Json& job) {
    for (const std::string& note : job.at("notes").get<Lines>()) {
      if (said_.insert(note).second) print_note(reword_(note));
    }
    for (const std::string& warning : job.at("warnings").get<Lines>()) {
      if (said_.insert(warning).second) print_warning(reword_(warning));
    }
    if (const Json& ahead = job.at("position"); ahead.is_number() && ahead > 0) {
      show_wait(fmt::format("Waiting in the server's queue, with {} ahead", ahead.get<int>()));
    } else if (job.at("progress").is_object()) {
      show_progress(job.at("progress"), /*only_speech=*/job.at("kind") == "speech");
    }
  }

 private:
  void show_progress(const Json& progress, bool only_speech) {
    const std::string phase = progress.at("phase"), detail = progress.at("detail");
    const auto percent = [&] { return static_cast<int>(progress.at("fraction").get<double>() * 100); };
    if (const std::optional<VideoProgress> video = video_progress(progress)) {
      video_.show(*video);
    } else if (phase == "waiting_for_lease") {
      show_wait(detail);
    } else if (phase == "waiting_for_node") {
      show_wait(detail.empty() ? "Waiting for a node" : "Waiting for a node. " + detail);
    } else if (phase == "warming") {
      line_.show("Loading " + reword_(detail));
    } else if (phase == "joining") {
      line_.show("Joining: " + detail);
    } else if (phase == "speaking") {
      line_.show(only_speech ? fmt::format("Speaking: {}% of the text, {}", percent(), detail) : "Speaking: " + detail);
    } else if (phase == "downloading" && progress.at("fraction").is_number()) {
      line_.show(fmt::format("Downloading {}: {}%", detail, percent()));
    }
  }

  void show_wait(const std::string& text) {
    if (!std::exchange(waited_, true)) line_.begin_phase();
    line_.show(text);
  }

  StatusLine& line_;
  VideoStatus video_;
  const Rewording& reword_;
  std::set<std::string> said_;
  bool waited_ = false;
};

void follow(const ServerClient& server, const std::string& id, JobDisplay& display, const JobListener& listener) {
  bool ended = false;
  server.listen({.path = job_path(id) + "/events"}, [&](const Json& event) {
    if (event.contains("status")) {
      listener(event);
      display.show(event);
      ended = has_ended(event);
    } else if (error_from(event.at("error")).code() == ErrorCode::not_found) {
      throw Error({.code = ErrorCode::cancelled, .cause = "The job was deleted from the server."});
    }
  });
  if (!ended) throw ServerGone({.code = ErrorCode::unavailable, .cause = "The server broke off before the job ended."});
}

}  // namespace

std::string job_path(const std::string& id) { return "/v1/jobs/" + escape_for_url(id); }

void outlast_restarts(const std::function<void(const std::function<void()>&)>& attempt) {
  for (std::optional<Stopwatch> outage;; std::this_thread::sleep_for(kRetryInterval)) {
    try {
      return attempt([&] { outage.reset(); });
    } catch (const ServerGone&) {
      if (!outage) {
        print_note(fmt::format("The server has gone. Waiting {} s for it to come back.", kPatienceSeconds));
        outage.emplace();
      }
      if (outage->seconds() > kPatienceSeconds) throw;
    }
  }
}

Json watch_job(const ServerClient& server, const std::string& id, StatusLine& status, const Rewording& reword) {
  JobDisplay display(status, reword);
  Json job;
  outlast_restarts([&](const auto& heard) {
    follow(server, id, display, [&](const Json& state) {
      heard();
      job = state;
    });
  });
  return job;
}

void follow_job(const ServerClient& server, const std::string& id, StatusLine& status, const JobListener& listener) {
  const Rewording as_it_is = std::identity();
  JobDisplay display(status, as_it_is);
  follow(server, id, display, listener);
}

void check_success(const Json& job, const Rewording& reword) {
  if (job.at("status") == "succeeded") return;
  if (job.at("error").is_null()) throw Error({.code = ErrorCode::cancelled, .cause = "The job was cancelled."});
  Error::Details details = error_from(job.at("error")).details();
  details.cause = reword(std::move(details.cause));
  throw Error(details);
}

void download(const ServerClient& server, const std::string& path, int descriptor, const std::string& name) {
  std::int64_t written = 0;
  outlast_restarts([&](const auto& heard) {
    server.call({.path = path, .from = written, .receive = [&](std::string_view bytes) {
                   heard();
                   write_all(descriptor, bytes, name);
                   written += std::ssize(bytes);
                 }});
  });
}

}  // namespace kinevox
