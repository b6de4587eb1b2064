#include "server/runner.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/stopwatch.h"
#include "jobs/worker_lost.h"
#include "request/reports.h"
#include "request/speech_fields.h"
#include "request/video_fields.h"
#include "request/video_progress.h"
#include "server/inputs.h"
#include "server/submission.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kOutputName = "the job's result";

// One run of one job.
class Attempt {
 public:
  Attempt(const Services& services, const Job& job, int output, std::stop_token stop, const JobEvents& events)
      : services_(services), job_(job), output_(output), stop_(std::move(stop)), events_(events) {}

  Json run() {
    Fields fields(nlohmann::json::parse(job_.request));
    const PathOfUpload path_of = [this](const std::string& id) { return services_.uploads.path(id); };
    if (job_.kind == "speech") return speak(read_speech_request(fields, path_of));
    if (job_.kind == "video") return make_video(read_video_request(fields, path_of));
    if (job_.kind == "pull") return pull(fields.require<std::string>("model"));
    throw Error({.code = ErrorCode::unavailable,
                 .cause = fmt::format("This version of Kinevox has no jobs of the kind '{}'.", job_.kind),
                 .remedy = "Submit it to the version that accepted it."});
  }

 private:
  Json speak(const SpeechRequest& request) {
    const RunLabel label{job_.id, job_.kind, request.model.value_or(""), request.quantize};
    return observe(label, [&](ObservedRun& observed, const Run& run) {
      const auto progress = [&](const SpeechProgress& now) {
        observed.phase("speaking");
        events_.progress({.phase = "speaking",
                          .fraction = now.fraction,
                          .detail = fmt::format("{:.1f} s of speech so far", now.duration)});
      };
      const SpeechEvents events{.progress = progress, .warning = warning()};
      const SpeechResult result = services_.speech.speak(request, {output_, kOutputName}, events, run);
      observed.succeed(result.quantize);
      return report_of(request, result, clock_.seconds());
    });
  }

  Json make_video(VideoRequest request) {
    const SpoolName embeddings(services_.uploads);
    if (request.save_embeddings) request.save_embeddings = embeddings.path();
    return observe({job_.id, job_.kind, request.model.value_or("")}, [&](ObservedRun& observed, const Run& run) {
      VideoForecast forecast;
      const auto progress = [&](const VideoProgress& now) {
        observed.phase(to_string(now.phase));
        events_.progress({.phase = std::string(to_string(now.phase)),
                          .step = static_cast<std::int64_t>(now.done),
                          .steps = now.total,
                          .fraction = overall_fraction(now),
                          .eta_seconds = forecast.seconds_left(now)});
      };
      VideoOutline outline;
      const VideoJobEvents events{.planned = [&](const VideoOutline& planned) { outline = planned; },
                                  .video = {.progress = progress, .warning = warning()}};
      const VideoResult result = services_.video.make(request, output_, kOutputName, events, run);
      Json report = report_of(request, outline.route, result, clock_.seconds());
      if (request.save_embeddings) {
        const UploadLabel label{.name = job_.id + ".safetensors", .purpose = "user_data"};
        report["embeddings"] = services_.uploads.adopt(embeddings.path(), label).id;
      }
      observed.succeed(outline.quantization);
      return report;
    });
  }

  Json pull(const std::string& model) {
    const auto progress = [&](const DownloadProgress& now) {
      JobProgress shown{.phase = "downloading", .step = now.done, .steps = now.total, .detail = now.name};
      if (now.total > 0) shown.fraction = static_cast<double>(now.done) / static_cast<double>(now.total);
      if (now.received > 0) {
        shown.eta_seconds =
            clock_.seconds() * static_cast<double>(now.total - now.done) / static_cast<double>(now.received);
      }
      events_.progress(shown);
    };
    events_.progress({.phase = "checking"});
    const Models& models = services_.runtime.models();
    models.check_name(model);
    const auto notice = [&](const std::string& text) { events_.note(without_paths(text, services_, {})); };
    const PullResult result = models.hub().with({.progress = progress, .notice = notice, .stop = stop_}).pull(model);
    return {{"model", result.name},
            {"bytes", result.bytes},
            {"downloaded_bytes", result.downloaded_bytes},
            {"repaired", result.repaired}};
  }

  // Runs `work` with the events that speech and video share, under telemetry.
  Json observe(const RunLabel& label, const std::function<Json(ObservedRun&, const Run&)>& work) {
    const RunEvents events{
        .notice = events_.note,
        .routed = [&](const Route& route) { events_.routed(to_text(to_json(route))); },
        .waiting =
            [&](const LeaseWait& wait) { events_.progress({.phase = "waiting_for_lease", .detail = describe(wait)}); },
        .loading = [&](const std::string& model) { events_.progress({.phase = "warming", .detail = model}); }};
    events_.progress({.phase = "preparing"});
    ObservedRun observed(services_.telemetry, label);
    try {
      return work(observed, {.id = job_.id, .stop = stop_, .events = observed.events(events)});
    } catch (const std::exception& exception) {
      observed.fail(exception);
      throw;
    }
  }

  std::function<void(const std::string&)> warning() {
    return [this](const std::string& text) { events_.warning(without_paths(text, services_, job_.inputs)); };
  }

  const Services& services_;
  const Job& job_;
  int output_;
  std::stop_token stop_;
  const JobEvents& events_;
  Stopwatch clock_;
};

}  // namespace

std::string Runner::run(const Job& job, int output, std::stop_token stop, const JobEvents& events) {
  const Stopwatch clock;
  const auto count = [&](std::string_view outcome) {
    services_.metrics.count_run(job.kind, std::string(outcome), clock.seconds());
  };
  try {
    std::string result = to_text(Attempt(services_, job, output, std::move(stop), events).run());
    count("succeeded");
    return result;
  } catch (const WorkerLost&) {
    count("worker_lost");
    throw;
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    count(to_string(error.code()));
    throw Error(without_paths(error, services_, job.inputs));
  }
}

}  // namespace kinevox
