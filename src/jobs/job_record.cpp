#include "jobs/job_record.h"

#include <nlohmann/json.hpp>
#include <utility>

namespace kinevox {
namespace {

using Json = nlohmann::json;

constexpr std::int64_t kMaxVersion = std::int64_t{1} << 53;
constexpr std::int64_t kMaxTries = 1 << 30;

std::int64_t count_at(const Json& record, const char* name, std::int64_t bound) {
  const Json& count = record.at(name);
  if (!count.is_number_unsigned() || count.get<std::uint64_t>() >= static_cast<std::uint64_t>(bound)) {
    throw std::out_of_range(name);
  }
  return count.get<std::int64_t>();
}

std::string json_at(const Json& record, const char* name) {
  auto text = record.at(name).get<std::string>();
  return is_json(text) ? std::move(text) : "null";
}

void read_record(const Json& record, Job& job) {
  job.version = count_at(record, "version", kMaxVersion);
  record.at("inputs").get_to(job.inputs);
  record.at("cancelling").get_to(job.cancelling);
  job.attempts = count_at(record, "attempts", kMaxTries);
  job.workers_lost = count_at(record, "workers_lost", kMaxTries);
  job.interruptions = count_at(record, "interruptions", kMaxTries);
  job.route = json_at(record, "route");
  record.at("notes").get_to(job.notes);
  record.at("warnings").get_to(job.warnings);
  job.result = json_at(record, "result");
  job.file_bytes = count_at(record, "file_bytes", kMaxVersion);
  record.at("created_at").get_to(job.created_at);
  job.turn = record.value("turn", job.id);
  if (record.contains("started_at")) job.started_at = record.at("started_at").get<double>();
  if (record.contains("finished_at")) job.finished_at = record.at("finished_at").get<double>();
  if (record.contains("error")) {
    const Json& error = record.at("error");
    job.error = {.code = parse_error_code(error.at("code").get<std::string>()),
                 .field = error.at("field").get<std::string>(),
                 .cause = error.at("cause").get<std::string>(),
                 .remedy = error.at("remedy").get<std::string>()};
  }
}

}  // namespace

std::string encode_record(const Job& job) {
  Json record;
  record["version"] = job.version;
  record["inputs"] = job.inputs;
  record["cancelling"] = job.cancelling;
  record["attempts"] = job.attempts;
  record["workers_lost"] = job.workers_lost;
  record["interruptions"] = job.interruptions;
  record["route"] = job.route;  // As text, like the result, so that it comes back byte for byte.
  record["notes"] = job.notes;
  record["warnings"] = job.warnings;
  record["result"] = job.result;
  record["file_bytes"] = job.file_bytes;
  record["created_at"] = job.created_at;
  if (job.turn != job.id) record["turn"] = job.turn;
  if (job.started_at) record["started_at"] = *job.started_at;
  if (job.finished_at) record["finished_at"] = *job.finished_at;
  if (job.error) {
    Json& error = record["error"];
    error["code"] = to_string(job.error->code);
    error["field"] = job.error->field;
    error["cause"] = job.error->cause;
    error["remedy"] = job.error->remedy;
  }
  return record.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

bool decode_record(std::string_view record, Job& job) {
  Job decoded = job;
  try {
    read_record(Json::parse(record), decoded);
  } catch (const Json::exception&) {
    return false;
  } catch (const std::out_of_range&) {
    return false;
  }
  job = std::move(decoded);
  return true;
}

void mark_unreadable(Job& job) {
  constexpr const char* kCause = "Part of this job's record was damaged, or could not be written.";
  if (!has_ended(job.status)) job.status = JobStatus::failed;
  if (job.status == JobStatus::failed && !job.error) {
    job.error = {.code = ErrorCode::io, .cause = kCause, .remedy = "Check the disk, and submit the job again."};
  } else {
    job.warnings.emplace_back(kCause);
  }
  if (job.status == JobStatus::succeeded && job.result == "null") job.result = "{}";
}

bool is_json(std::string_view text) { return Json::accept(text); }

bool is_plain_word(std::string_view text) {
  return text.size() <= 32 && text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

}  // namespace kinevox
