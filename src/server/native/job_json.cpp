#include "server/native/job_json.h"

#include <fmt/core.h>

#include "request/reports.h"
#include "server/http/failure.h"
#include "server/submission.h"
#include "server/wire.h"

namespace kinevox::native {
namespace {

using Json = nlohmann::ordered_json;

// Null for what a damaged row may hold, so that one job cannot spoil a list.
Json stored(const std::string& text) {
  Json value = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  return value.is_object() ? value : Json();
}

Json request_json(const std::string& text) {
  Json request = stored(text);
  if (request.is_object()) request.erase(kKept);
  return request;
}

// The queue keeps a prompt whole, since it is never long and the Videos API lists it so.
Json abridged(Json request) {
  if (const auto prompt = request.find("prompt"); prompt != request.end() && prompt->is_string()) {
    *prompt = abridge(prompt->get_ref<const std::string&>());
  }
  return request;
}

Json progress_json(const Job& job) {
  const JobProgress& progress = job.progress;
  const auto rounded = [](std::optional<double> value) { return value ? Json(to_millisecond(*value)) : Json(); };
  return {{"phase", progress.phase},
          {"step", progress.step},
          {"steps", progress.steps},
          {"fraction", rounded(progress.fraction)},
          {"eta_seconds", rounded(progress.eta_seconds)},
          {"detail", progress.detail},
          {"part", progress.part},
          {"parts", progress.parts},
          {"preview", job.preview ? Json("/v1/jobs/" + job.id + "/preview") : Json()}};
}

std::string media_type_of(const Job& job) {
  if (job.kind == "speech") return std::string(media_type(parse_audio_format(job.extension)));
  return (job.kind == "image" ? "image/" : "video/") + job.extension;
}

}  // namespace

Json job_json(const Job& job, Shown shown) {
  const bool has_content = job.status == JobStatus::succeeded && !job.extension.empty();
  Json json = {{"id", job.id}, {"object", "job"}, {"kind", job.kind}, {"status", to_string(job.status)}};
  if (shown == Shown::whole) json["request"] = request_json(job.request);
  if (shown == Shown::abridged) json["request"] = abridged(request_json(job.request));
  json.update({
      {"route", stored(job.route)},
      {"position", or_null(job.position)},
      {"progress", job.status == JobStatus::running && !job.progress.phase.empty() ? progress_json(job) : Json()},
      {"cancelling", job.cancelling},
      {"attempts", job.attempts},
      {"notes", job.notes},
      {"warnings", job.warnings},
      {"result", stored(job.result)},
      {"content", has_content ? Json{{"url", "/v1/jobs/" + job.id + "/content"}, {"bytes", job.file_bytes}} : Json()},
      {"error", job.error ? http::failure_json(Error(*job.error)) : Json()},
      {"created_at", job.created_at},
      {"started_at", or_null(job.started_at)},
      {"finished_at", or_null(job.finished_at)},
  });
  return json;
}

Json dry_run_json(const PreparedJob& prepared) {
  return {{"object", "job.dry_run"},
          {"request", request_json(prepared.job.request)},
          {"route", stored(prepared.job.route)},
          {"notes", prepared.job.notes},
          {"plan", stored(prepared.plan)}};
}

http::Response accepted(const Submission& submission) {
  return http::Response::json(job_json(submission.job), submission.replayed ? 200 : 202)
      .with_header("Location", "/v1/jobs/" + submission.job.id);
}

void check_content(const Job& job) {
  if (job.extension.empty()) {
    throw Error({.code = ErrorCode::not_found,
                 .cause = fmt::format("A {} job makes no file.", job.kind),
                 .remedy = "Read its result instead."});
  }
  if (job.status != JobStatus::succeeded) {
    throw Error({.code = ErrorCode::conflict,
                 .cause = fmt::format("The job has no content, since its status is {}.", to_string(job.status)),
                 .remedy = has_ended(job.status) ? "Submit it again." : "Wait until it has succeeded."});
  }
}

http::Response content_of(const Job& job, const std::string& name) {
  check_content(job);
  return http::Response::file(job.file, media_type_of(job))
      .with_filename((name.empty() ? job.id : name) + "." + job.extension, http::Response::Disposition::shown);
}

http::Parameter idempotency_parameter() {
  return {"Idempotency-Key", http::In::header, "A retry with the same key and body gives the first one's job.",
          R"({"type": "string", "minLength": 1, "maxLength": 255})"};
}

}  // namespace kinevox::native
