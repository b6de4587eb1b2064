#include "cli/client/job_words.h"

#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "base/utc.h"
#include "cli/status.h"
#include "cli/table.h"
#include "hub/wording.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

// Fit for a terminal. Empty for null.
std::string text_of(const Json& value) {
  return value.is_null() ? "" : printable(value.is_string() ? value.get<std::string>() : value.dump());
}

std::string text_at(const Json& job, const char* pointer) {
  const Json::json_pointer place(pointer);
  return job.contains(place) ? text_of(job.at(place)) : "";
}

std::string state_of(const Json& job) {
  const std::string status = text_at(job, "/status");
  if (job.at("cancelling") == true) return "cancelling";
  if (job.at("position").is_number()) return fmt::format("{} ({} ahead)", status, text_at(job, "/position"));
  if (job.at("progress").is_null())
    return job.at("error").is_null() ? status : status + " (" + text_at(job, "/error/code") + ")";
  const Json& fraction = job.at("progress").at("fraction");
  return fmt::format("{} ({}{})", status, text_at(job, "/progress/phase"),
                     fraction.is_number() ? fmt::format(", {}%", static_cast<int>(100 * fraction.get<double>())) : "");
}

std::string start_of(std::string text) {
  std::size_t end = 40;
  if (text.size() <= end) return text;
  while (continues_character(text[end])) --end;
  return text.substr(0, end) + "...";
}

}  // namespace

std::string describe_jobs(const Json& jobs) {
  std::vector<TableRow> rows = {{"ID", "KIND", "STATUS", "MODEL", "AGE", "TEXT"}};
  for (const Json& job : jobs) {
    rows.push_back({text_at(job, "/id"), text_at(job, "/kind"), state_of(job), text_at(job, "/request/model"),
                    format_seconds(std::max(0.0, unix_seconds() - job.at("created_at").get<double>())),
                    start_of(text_at(job, "/request/text") + text_at(job, "/request/prompt"))});
  }
  return format_table(rows);
}

std::string describe_job(const Json& job) {
  std::vector<TableRow> rows = {{"id", text_at(job, "/id")}, {"status", state_of(job)}};
  const auto add = [&](const std::string& name, const std::string& value) {
    if (!value.empty()) rows.push_back({name, value});
  };
  add("detail", text_at(job, "/progress/detail"));
  for (const auto& field : job.at("request").items()) {
    add(printable(field.key()), text_of(field.value()));
  }
  add("route", text_at(job, "/route/reason"));
  for (const char* time : {"created_at", "started_at", "finished_at"}) {
    if (job.at(time).is_number()) add(time, format_utc(job.at(time)));
  }
  if (job.at("content").is_object()) add("content", format_bytes(job.at("content").at("bytes")));
  for (const Json& note : job.at("notes")) add("note", text_of(note));
  for (const Json& warning : job.at("warnings")) add("warning", text_of(warning));
  add("error", text_at(job, "/error/message"));
  return format_table(rows);
}

}  // namespace kinevox
