#include "cli/jobs.h"

#include <unistd.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "base/output_file.h"
#include "base/wording.h"
#include "cli/client/job_watch.h"
#include "cli/client/job_words.h"
#include "cli/flags.h"
#include "cli/say_io.h"
#include "cli/say_lines.h"
#include "jobs/job_record.h"
#include "request/checks.h"
#include "request/speech.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kMostOnPage = 100;

constexpr const char* kJobsExamples = R"(Examples:
  kinevox jobs --status failed
  kinevox jobs show ID
  kinevox jobs fetch ID -o fox.mp4    Waits for the job, if it has not ended
  kinevox jobs cancel ID
  kinevox jobs rm ID                  Deletes its result too)";

struct JobsOptions {
  std::string action = "list";
  std::optional<std::string> id, status, kind, output, server;
  std::optional<int> limit;
  bool json = false;
};

void list(const ServerClient& server, const JobsOptions& options) {
  std::string filters;
  if (options.status) filters += "&status=" + escape_for_url(*options.status);
  if (options.kind) filters += "&kind=" + escape_for_url(*options.kind);

  const int limit = options.limit.value_or(20);
  Json jobs = Json::array();
  bool has_more = true;
  for (std::string after; has_more && std::ssize(jobs) < limit;) {
    const int wanted = std::min<int>(limit - std::ssize(jobs), kMostOnPage);
    const Json page = server.call({.path = fmt::format("/v1/jobs?limit={}{}{}", wanted, filters, after)});
    for (const Json& job : page.at("data")) jobs.push_back(job);
    has_more = page.at("has_more") == true && !page.at("data").empty();
    if (has_more) after = "&after=" + escape_for_url(page.at("last_id"));
  }
  if (options.json) return print_json({{"jobs", jobs}, {"has_more", has_more}});
  print_result(describe_jobs(jobs));
  if (has_more) print_note("There are older jobs too. --limit shows more.");
}

void show(const ServerClient& server, const JobsOptions& options) {
  const Json job = server.call({.path = job_path(*options.id)});
  options.json ? print_json(job) : print_result(describe_job(job));
}

void cancel(const ServerClient& server, const JobsOptions& options) {
  const Json job = server.call({.method = "POST", .path = job_path(*options.id) + "/cancel"});
  if (options.json) return print_json(job);
  const std::string status = job.at("status");
  print_result(status == "cancelled" || status == "running" ? fmt::format("Cancelled {}.", *options.id)
                                                            : fmt::format("{} had already {}.", *options.id, status));
}

void remove(const ServerClient& server, const JobsOptions& options) {
  const Json deletion = server.call({.method = "DELETE", .path = job_path(*options.id)});
  options.json ? print_json(deletion) : print_result(fmt::format("Deleted {}.", *options.id));
}

// Ctrl-C leaves the job alone, since this command did not make it.
void fetch(const ServerClient& server, const JobsOptions& options) {
  const std::string& id = *options.id;
  Json job = server.call({.path = job_path(id)});
  if (job.at("kind") == "pull") throw refusal("", "A pull makes no file.", "Use `kinevox jobs show`.");
  std::string extension = job.value(Json::json_pointer("/request/format"), "mp4");  // Only clips have none.
  if (!is_plain_word(extension)) extension.clear();
  const std::string name = options.output.value_or(fmt::format("{}.{}", id, extension));

  std::optional<OutputFile> file;
  try {
    if (!is_stdout(name))
      file.emplace(name, options.output ? OutputFile::IfTaken::replace : OutputFile::IfTaken::add_number);
  } catch (const Error& error) {
    throw blame("output", error);
  }
  const int descriptor = file ? file->descriptor() : take_stdout();
  if (::isatty(descriptor) != 0) {
    throw refusal("output", "A result cannot be written to a terminal.", "Pipe it to a player, or name a file.");
  }

  StatusLine status;
  job = watch_job(server, id, status);
  check_success(job);
  download(server, job_path(id) + "/content", descriptor, name);
  Json report = {{"output", file ? file->commit().string() : "-"}};
  report.update(job.at("result"));
  note_lines(report);
  if (options.json) {
    print_json(report);
  } else if (file) {
    print_result(report.at("output").get<std::string>());
  }
  exit_if_flagged(report);
}

void check_options(const JobsOptions& options) {
  const bool lists = options.action == "list";
  if (lists == options.id.has_value() || options.id == "") {
    throw refusal("", fmt::format("`kinevox jobs {}` takes {} id.", options.action, lists ? "no" : "a job's"),
                  "See `kinevox jobs --help`.");
  }
  const auto only_for = [&](std::string_view action, const char* field, bool given) {
    if (!given || options.action == action) return;
    throw refusal(field, fmt::format("This option is for `kinevox jobs {}`.", action), "Leave it out.");
  };
  only_for("list", "status", options.status.has_value());
  only_for("list", "kind", options.kind.has_value());
  only_for("list", "limit", options.limit.has_value());
  only_for("fetch", "output", options.output.has_value());
  check_range("limit", options.limit, 1, 1'000'000);
}

void jobs(const JobsOptions& options) {
  const std::map<std::string, void (*)(const ServerClient&, const JobsOptions&)> actions = {
      {"list", list}, {"show", show}, {"fetch", fetch}, {"cancel", cancel}, {"rm", remove}};
  const auto action = actions.find(options.action);
  if (action == actions.end()) {
    throw refusal("", fmt::format("'{}' is not something to do with jobs.", printable(options.action)),
                  "Use list, or one of show, fetch, cancel and rm before a job's id.");
  }
  check_options(options);
  action->second(ServerClient::require(options.server), options);
}

}  // namespace

void add_jobs(CLI::App& app) {
  CLI::App& verb = *app.add_subcommand("jobs", "List a server's jobs, or show, fetch, cancel or delete one");
  const auto options = std::make_shared<JobsOptions>();
  const Flags flags(verb, "Options");
  flags.name("ACTION", "", "list, show, fetch, cancel or rm [list]", options->action);
  flags.name("ID", "", "The job's", options->id);
  flags.name("--status", "NAME", "List only queued, running, succeeded, failed or cancelled", options->status);
  flags.name("--kind", "NAME", "List only that kind, such as speech, video, retake or image", options->kind);
  flags.number("--limit", "List the newest N [20]", options->limit);
  flags.name("-o,--output", "FILE", "Where to fetch to; - is stdout [the id, with its extension]", options->output);
  flags.server(options->server);
  verb.add_flag("--json", options->json, "Print the result, or the error, as JSON")->disable_flag_override();
  verb.footer(kJobsExamples);
  verb.callback([options] { jobs(*options); });
}

}  // namespace kinevox
