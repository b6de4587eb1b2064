#include "server/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/stopwatch.h"
#include "hub/single_parts.h"
#include "jobs/book/report.h"
#include "jobs/job_files.h"
#include "jobs/reports.h"
#include "jobs/worker_lost.h"
#include "request/book_fields.h"
#include "request/image_fields.h"
#include "request/reports.h"
#include "request/talk_fields.h"
#include "request/video_fields.h"
#include "request/video_progress.h"
#include "server/inputs.h"
#include "server/submission.h"

namespace kinevox {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr const char* kOutputName = "the job's result";
constexpr std::size_t kMostParts = 100;

// One run of one job.
class Attempt {
 public:
  Attempt(const Services& services, LineShelf& shelf, const Job& job, int output, std::stop_token stop,
          const JobEvents& events)
      : services_(services), shelf_(shelf), job_(job), output_(output), stop_(std::move(stop)), events_(events) {}

  OrderedJson run() {
    nlohmann::json stored = nlohmann::json::parse(job_.request);
    const nlohmann::json kept = stored.value(kKept, nlohmann::json::object());
    links_ = kept.value("links", Links());
    name_ = kept.value("order", job_.id);
    Fields fields(std::move(stored));
    const PathOfUpload path_of = [this](const std::string& id) {
      return services_.uploads.path(links_.contains(id) ? links_.at(id) : id);
    };
    if (job_.kind == "speech") {
      const BookRequest request = read_book_request(fields, path_of);
      return request.lines == true ? make_book(request) : speak(request.speech);
    }
    if (is_video_kind(job_.kind)) return make_video(read_video_request(fields, path_of, job_.kind));
    if (job_.kind == "talk") return talk(read_talk_request(fields, path_of));
    if (job_.kind == "image") return make_image(read_image_request(fields, path_of));
    if (job_.kind == "pull") return pull(fields);
    throw Error({.code = ErrorCode::unavailable,
                 .cause = fmt::format("This version of Kinevox has no jobs of the kind '{}'.", job_.kind),
                 .remedy = "Submit it to the version that accepted it."});
  }

  const Links& links() const { return links_; }

 private:
  OrderedJson speak(const SpeechRequest& request) {
    const RunLabel label{name_, job_.kind, request.model.value_or(""), request.quantize};
    return observe(label, [&](ObservedRun& observed, const Run& run) {
      const SpeechEvents events{.progress = speaking(observed), .warning = warning()};
      const SpeechResult result = services_.speech.speak(request, {output_, kOutputName}, events, run);
      observed.succeed(to_string(result.quantize));
      return report_of(request, result, clock_.seconds());
    });
  }

  OrderedJson make_book(const BookRequest& request) {
    const RunLabel label{name_, job_.kind, request.speech.model.value_or(""), request.speech.quantize};
    return observe(label, [&](ObservedRun& observed, const Run& run) {
      LineShelf::Place place(shelf_, job_.id);
      const auto progress = [&](const BookProgress& now) {
        observed.phase(to_string(now.phase));
        show({.phase = std::string(to_string(now.phase)),
              .step = now.done,
              .steps = now.total,
              .fraction = now.fraction,
              .eta_seconds = now.seconds_left,
              .detail = describe(now)});
      };
      const BookEvents events{.read = [&](const BookState& state) { place.show(state); },
                              .line = [&](int index, const LineState& state) { place.show(index, state); },
                              .progress = progress,
                              .warning = warning()};
      const BookResult result = BookService(services_.runtime).make(request, {output_, kOutputName}, events, run);
      place.keep(result.state);
      observed.succeed(to_string(result.speech.quantize));
      return report_of(request, result, clock_.seconds());
    });
  }

  OrderedJson make_video(VideoRequest request) {
    name_linked_images(request);
    const SpoolName embeddings(services_.uploads);
    if (request.save_embeddings) request.save_embeddings = embeddings.path();
    return observe({name_, job_.kind, request.model.value_or("")}, [&](ObservedRun& observed, const Run& run) {
      VideoOutline outline;
      const VideoJobEvents events{[&](const VideoOutline& planned) { outline = planned; }, rendering(observed)};
      const VideoResult result = services_.video.make(request, output_, kOutputName, events, run);
      OrderedJson report = report_of(request, outline.route, result, clock_.seconds());
      if (request.save_embeddings) report["embeddings"] = keep_embeddings(services_.uploads, embeddings, job_.id);
      observed.succeed(to_string(outline.planned.plan.quantization));
      return report;
    });
  }

  OrderedJson talk(TalkRequest request) {
    name_linked_images(request.video);
    return observe({name_, job_.kind, request.video.model.value_or("")}, [&](ObservedRun& observed, const Run& run) {
      VideoOutline outline;
      const auto planned = [&](const VideoOutline& clip) {
        outline = clip;
        observed.events().loading(clip.model);  // Or, with a warm worker, the profile would name the speech's model.
      };
      const TalkEvents events{.speaking = speaking(observed), .clip = {planned, rendering(observed)}};
      const TalkResult result = services_.talk.make(request, output_, kOutputName, events, run);
      observed.succeed(to_string(outline.planned.plan.quantization));
      return report_of(request, outline.route, result, clock_.seconds());
    });
  }

  OrderedJson make_image(const ImageRequest& request) {
    return observe({name_, job_.kind, request.model.value_or("")}, [&](ObservedRun& observed, const Run& run) {
      Route route;
      const ImageJobEvents events{[&](const ImageOutline& planned) { route = planned.route; }, rendering(observed)};
      const ImageResult result = services_.image.make(request, output_, kOutputName, events, run);
      observed.succeed();
      return report_of(request, route, result, clock_.seconds());
    });
  }

  OrderedJson pull(Fields& fields) {
    const auto model = fields.require<std::string>("model");
    std::vector<std::string> parts;  // Only LTX Desktop's dialect names any.
    for (Fields& item : fields.items("parts", kMostParts)) parts.push_back(item.require<std::string>("parts"));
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
    const HubEvents events{.progress = progress, .notice = notice, .stop = stop_};
    const PullResult result = parts.empty() ? models.hub().with(events).pull(model)
                                            : pull_parts(models.hub().settings(), events, model, parts);
    return {{"model", result.name},
            {"bytes", result.bytes},
            {"downloaded_bytes", result.downloaded_bytes},
            {"repaired", result.repaired}};
  }

  // Runs `work` with the events that all models share, under telemetry.
  OrderedJson observe(const RunLabel& label, const std::function<OrderedJson(ObservedRun&, const Run&)>& work) {
    const RunEvents events{
        .notice = events_.note,
        .routed = [&](const Route& route) { events_.routed(to_text(to_json(route))); },
        .waiting = [&](const LeaseWait& wait) { show({.phase = "waiting_for_lease", .detail = describe(wait)}); },
        .loading = [&](const std::string& model) { show({.phase = "warming", .detail = model}); }};
    events_.progress({.phase = "preparing"});
    ObservedRun observed(services_.telemetry, label);
    try {
      return work(observed, {.id = name_,
                             .stop = stop_,
                             .events = observed.events(events),
                             .kept_folder = JobFiles::kept_folder(server_folder(services_.settings), job_.id),
                             .queued = true});
    } catch (const std::exception& exception) {
      observed.fail(exception);
      throw;
    }
  }

  // A wait between a job's halves keeps the fraction that it had reached.
  void show(JobProgress progress) {
    progress.fraction = fraction_ = std::max(fraction_, progress.fraction);
    events_.progress(progress);
  }

  std::function<void(const SpeechProgress&)> speaking(ObservedRun& observed) {
    return [this, &observed](const SpeechProgress& now) {
      observed.phase("speaking");
      show({.phase = "speaking",
            .fraction = now.fraction,
            .detail = fmt::format("{:.1f} s of speech so far", now.duration)});
    };
  }

  VideoEvents rendering(ObservedRun& observed) {
    const auto progress = [this, &observed](const VideoProgress& now) {
      observed.phase(to_string(now.phase));
      JobProgress shown{.phase = std::string(to_string(now.phase)),
                        .step = static_cast<std::int64_t>(now.done),
                        .steps = now.total,
                        .fraction = now.fraction,
                        .eta_seconds = forecast_.seconds_left(now)};
      shown.part = now.part;
      shown.parts = now.parts;
      show(std::move(shown));
    };
    return {.progress = progress, .warning = warning(), .preview = events_.preview};
  }

  std::function<void(const std::string&)> warning() {
    return [this](const std::string& text) { events_.warning(without_paths(text, services_, job_.inputs, links_)); };
  }

  // A recipe would otherwise name the link, which no client knows.
  void name_linked_images(VideoRequest& request) const {
    for (ConditioningImage& image : request.images) {
      for (const auto& [job, upload] : links_) {
        if (!image.name && image.path.filename() == upload) image.name = job;
      }
    }
  }

  const Services& services_;
  LineShelf& shelf_;
  const Job& job_;
  int output_;
  std::stop_token stop_;
  const JobEvents& events_;
  Links links_;
  std::string name_;  // For telemetry and the lease.
  Stopwatch clock_;
  VideoForecast forecast_;
  std::optional<double> fraction_;
};

}  // namespace

std::filesystem::path server_folder(const ServerSettings& settings) {
  return settings.desktop ? desktop::own_folder(settings.home) : settings.home;
}

int Runner::width(const std::string& lane) const {
  return lane == "pull" ? 1 : services_.runtime.device_count(services_.settings.preference.device);
}

std::string Runner::run(const Job& job, int output, std::stop_token stop, const JobEvents& events) {
  const Stopwatch clock;
  Attempt attempt(services_, shelf_, job, output, std::move(stop), events);
  try {
    std::string result = to_text(attempt.run());
    services_.metrics.count_run(job.kind, "succeeded", clock.seconds());
    return result;
  } catch (const WorkerLost& lost) {
    services_.metrics.count_failed_run(job.kind, lost, clock.seconds());
    throw;
  } catch (const std::exception& exception) {
    services_.metrics.count_failed_run(job.kind, exception, clock.seconds());
    throw Error(without_paths(as_error(exception), services_, job.inputs, attempt.links()));
  }
}

}  // namespace kinevox
