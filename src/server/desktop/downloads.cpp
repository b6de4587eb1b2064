// Downloading and deleting checkpoints. A download is a `pull` job with `parts`, so it is checked, and resumes after a
// restart. It goes to our cache: nothing is ever added to the application's folder, or deleted from it.
#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "hub/single_parts.h"
#include "jobs/ids.h"
#include "jobs/job_table.h"
#include "server/desktop/versions.h"

namespace kinevox::desktop {
namespace {

using Source = LocatedPart::Source;

constexpr std::size_t kSessionDigits = 32;
constexpr int kMostPulls = 100;

std::mutex starting;

// A session's id is its job's digits, after zeros.
std::string session_of(const Job& job) {
  return fmt::format("{:0>{}}", job.id.substr(kJobPrefix.size()), kSessionDigits);
}

// Nothing if it is no download of ours.
std::optional<Checkpoints> checkpoints_of(const Job& job) {
  const Json request = Json::parse(job.request);
  if (job.kind != "pull" || !request.contains("parts")) return std::nullopt;
  Checkpoints named;
  for (const Checkpoint& each : checkpoints()) {
    if (std::ranges::count(request["parts"], Json(each.file)) > 0) named.push_back(&each);
  }
  return named;
}

std::optional<Job> unfinished_download(const Queue& queue) {
  const JobQuery query{
      .page = {.limit = kMostPulls}, .statuses = {JobStatus::queued, JobStatus::running}, .kinds = {"pull"}};
  for (const Job& job : queue.list(query).items) {
    if (checkpoints_of(job)) return job;
  }
  return std::nullopt;
}

void check_no_download(const Queue& queue) {
  if (!unfinished_download(queue)) return;
  throw failure(409, "DOWNLOAD_ALREADY_RUNNING", "A download is under way.", "Wait until it has ended.");
}

void check_used(const Checkpoint& checkpoint) {
  if (checkpoint.is_used()) return;
  throw not_offered(fmt::format("Kinevox has no use for {}.", checkpoint.id), "Leave it out.");
}

bool is_gated(const VideoPart& part) { return part.repository == kLtx25Repository; }

Json start(const http::Request& request, const Backend& backend) {
  const Checkpoints asked = read_body(request, [](Fields& fields) {
    if (one_of(fields, "type", {"download", "upgrade"}) != "upgrade") return read_checkpoints(fields);
    throw failure(409, "INVALID_UPGRADE_REQUEST", "Kinevox recommends no upgrade.", "Download a version in Settings.");
  });
  if (asked.empty()) throw failure(400, "", "No checkpoint is named.", "Give 'cp_ids'.");
  const bool has_token = !backend.services.settings.hub.token().value.empty();
  Json parts = Json::array();
  for (const Checkpoint* each : asked) {
    check_used(*each);
    parts.push_back(each->file);
    if (!is_gated(each->part()) || has_token || is_on_disk(*each, backend)) continue;
    throw failure(403, "", fmt::format("{} is gated.", kLtx25Repository),
                  "Accept its terms on Hugging Face, and save a token with `kinevox keys set hub`.");
  }
  const Json stored = {{"kind", "pull"}, {"model", asked.front()->model}, {"parts", parts}};
  const std::scoped_lock lock(starting);
  check_no_download(backend.services.queue);
  const Job job = backend.services.queue.submit({.kind = "pull", .request = stored.dump()}).job;
  return {{"status", "started"}, {"message", "The download has started."}, {"sessionId", session_of(job)}};
}

Json show_active(const Backend& backend) {
  const std::optional<Job> job = unfinished_download(backend.services.queue);
  return {{"session_id", job ? Json(session_of(*job)) : Json()},
          {"cp_ids", ids_of(job ? *checkpoints_of(*job) : Checkpoints())}};
}

Job job_of(const std::string& session, const Queue& queue) {
  for (std::size_t zeros = 0; session.size() == kSessionDigits && zeros < kSessionDigits; ++zeros) {
    const std::string id = std::string(kJobPrefix) + session.substr(zeros);
    try {
      if (!is_id(kJobPrefix, id)) continue;
      if (Job job = queue.get(id); checkpoints_of(job) && session_of(job) == session) return job;
    } catch (const Error&) {
      break;
    }
  }
  throw failure(404, "UNKNOWN_DOWNLOAD_SESSION", "There is no such download.");
}

double percent(double done, double total) { return total > 0 ? std::clamp(100 * done / total, 0.0, 99.0) : 0; }

// The job counts the bytes of all its files together, and takes them in order.
Json show_running(const Job& job, const Backend& backend) {
  const Checkpoints all = *checkpoints_of(job);
  Checkpoints completed, left;
  std::int64_t left_bytes = 0;
  for (const Checkpoint* each : all) (is_on_disk(*each, backend) ? completed : left).push_back(each);
  for (const Checkpoint* each : left) left_bytes += each->bytes();
  const JobProgress& now = job.progress;
  const std::int64_t total = now.steps > 0 ? now.steps : left_bytes, to_come = total - now.step;
  const double seconds = now.eta_seconds.value_or(0);
  double of_file = 0;
  if (all.size() == 1) {
    of_file = percent(now.step, total);
  } else if (!left.empty()) {
    of_file = percent(std::min(now.step, left_bytes - to_come), left.front()->bytes());
  }
  return {{"status", "downloading"},
          {"current_downloading_file", left.empty() ? Json() : Json(left.front()->id)},
          {"current_file_progress", of_file},
          {"total_progress", percent(now.step, total)},
          {"total_downloaded_bytes", now.step},
          {"expected_total_bytes", total},
          {"completed_files", ids_of(completed)},
          {"all_files", ids_of(all)},
          {"error", nullptr},
          {"speed_bytes_per_sec", seconds > 0 ? to_come / seconds : 0}};
}

Json show_progress(const http::Request& request, const Backend& backend) {
  const std::optional<std::string> session = request.query("sessionId");
  if (!session) throw failure(422, "", "The query has no 'sessionId'.", "Give one.");
  const Job job = job_of(*session, backend.services.queue);
  if (!has_ended(job.status)) return show_running(job, backend);
  if (job.status == JobStatus::succeeded) return {{"status", "complete"}};
  return {{"status", "error"}, {"error", job.error ? Error(*job.error).what() : "The download was cancelled."}};
}

// Only a gated repository is asked about, and only with a token.
Json check_access(const http::Request& request, const Backend& backend) {
  const HubSettings& hub = backend.services.settings.hub;
  Json access = Json::object();
  for (const Checkpoint* each : read_body(request, read_checkpoints)) {
    check_used(*each);
    const VideoPart part = each->part();
    if (access.contains(part.repository)) continue;
    const bool open = !is_gated(part) || (!hub.token().value.empty() && (!hub.offline.empty() || may_fetch(hub, part)));
    access[part.repository] = open ? "authorized" : "not_authorized";
  }
  return {{"access", access}};
}

// The model that goes with the checkpoint, if that is on disk. Its other parts go only with it.
std::optional<std::string> model_to_remove(const Checkpoint& checkpoint, const Checkpoints& asked,
                                           const Backend& backend) {
  const LocatedPart located = locate(checkpoint, backend);
  if (located.source == Source::hub) return std::nullopt;
  if (located.source != Source::cache) {
    throw failure(409, "",
                  fmt::format("Kinevox deletes only what it has downloaded, and not {}.", located.path.string()),
                  "Delete that yourself if you no longer want it.");
  }
  for (const Version& version : kVersions) {
    if (version.model != checkpoint.model || version.id == checkpoint.id) continue;
    if (std::ranges::count(asked, version.id, &Checkpoint::id) > 0) return std::nullopt;
    throw failure(409, "", fmt::format("{} is deleted only together with its model.", checkpoint.id), "Delete that.");
  }
  return std::string(checkpoint.model);
}

Json remove(const http::Request& request, const Backend& backend) {
  const Checkpoints asked = read_body(request, read_checkpoints);
  const std::scoped_lock lock(starting);
  check_no_download(backend.services.queue);
  const Install active = active_install(backend, backend.choices());
  std::vector<std::string> models;
  for (const Checkpoint* each : asked) {
    if (active.has_model && each->model == active.version->model) {
      throw failure(409, "DELETE_PROTECTED_CHECKPOINT", "That is a part of the model in use.", "Choose another first.");
    }
    if (auto model = model_to_remove(*each, asked, backend)) models.push_back(*std::move(model));
  }
  for (const std::string& model : models) {
    backend.services.runtime.workers().unload(model);
    backend.services.runtime.models().hub().remove(model);
  }
  return {{"status", "ok"}};
}

}  // namespace

void add_download_routes(http::Routes& routes, const Backend& backend) {
  const auto add = [&](http::Operation declared, Json (*answer)(const http::Request&, const Backend&)) {
    serve(routes, std::move(declared),
          [&backend, answer](const http::Request& request) { return answer(request, backend); });
  };
  add(operation("POST", "/api/models/check-access"), check_access);
  add(operation("POST", "/api/models/download"), start);
  add(operation("GET", "/api/models/download/progress", "sessionId"), show_progress);
  add(operation("DELETE", "/api/models/delete"), remove);
  serve(routes, operation("GET", "/api/models/download/active"),
        [&](const http::Request&) { return show_active(backend); });
}

}  // namespace kinevox::desktop
