#include "cli/client/remote_job.h"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "hub/wording.h"
#include "jobs/ids.h"
#include "request/checks.h"
#include "request/speech.h"
#include "server/submission.h"

namespace kinevox {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kFiles = "/v1/files";
constexpr const char* kJobs = "/v1/jobs";
constexpr std::int64_t kQuietUploadBytes = 100'000'000;
constexpr long kDeleteSeconds = 10;
constexpr std::chrono::seconds kCreationWait{3};

}  // namespace

RemoteJob::~RemoteJob() {
  const std::lock_guard lock(mutex_);
  discard();
}

std::string RemoteJob::upload(const std::string& field, const std::filesystem::path& file) {
  for (const auto& [id, sent] : files_) {
    if (sent == file.string()) return id;
  }
  if (::access(file.c_str(), R_OK) != 0) throw blame(field, io_error("read", file.string()));
  if (!std::filesystem::is_regular_file(file)) {
    throw refusal(field, fmt::format("{} is not a file, so it cannot be uploaded.", file.string()), "Name a file.");
  }
  if (const auto bytes = static_cast<std::int64_t>(std::filesystem::file_size(file)); bytes > kQuietUploadBytes) {
    print_note(fmt::format("Sending {} ({}) to the server.", file.string(), format_bytes(bytes)));
  }
  std::string id = create({.method = "POST", .path = kFiles, .file = file});
  files_[id] = file.string();
  return id;
}

Json RemoteJob::dry_run(Json fields) const {
  fields["dry_run"] = true;
  return call({.method = "POST", .path = kJobs, .json = to_text(fields)});
}

void RemoteJob::submit(const Json& fields) {
  const ServerCall post{
      .method = "POST", .path = kJobs, .headers = {"Idempotency-Key: " + next_id("cli-", "")}, .json = to_text(fields)};
  try {
    id_ = create(post);
  } catch (const ServerAbsent&) {
    throw;
  } catch (const ServerGone&) {  // It may have the job, which the key will find.
    outlast_restarts([&](const auto&) { id_ = create(post); });
  }
  const std::lock_guard lock(mutex_);
  discard(kFiles);  // The job can still read them.
}

void RemoteJob::collect(StatusLine& status, const std::function<void(Json)>& store) {
  const Rewording rewording = [this](std::string message) { return reword(std::move(message)); };
  Json job;
  try {
    job = watch_job(server_, id_, status, rewording);
    if (job.at("status") == "succeeded") return store(job.at("result"));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::cancelled || error.code() == ErrorCode::not_found) throw;
    const std::lock_guard lock(mutex_);
    to_delete_.clear();
    Error::Details details = error.details();
    details.remedy += fmt::format(" The server keeps the job, for `kinevox jobs fetch {}`.", id_);
    throw Error(details);
  }
  check_success(job, rewording);
}

void RemoteJob::save_content(int descriptor, const std::string& name, const std::string& route) const {
  download(server_, job_path(id_) + route, descriptor, name);
}

void RemoteJob::save_upload(const std::string& id, int descriptor, const std::string& name) {
  const std::string path = fmt::format("{}/{}", kFiles, escape_for_url(id));
  download(server_, path + "/content", descriptor, name);
  const std::lock_guard lock(mutex_);
  to_delete_.insert(path);
}

std::string RemoteJob::reword(std::string message) const {
  for (const auto& [id, file] : files_) {
    for (std::size_t at = 0; (at = message.find(id, at)) != std::string::npos; at += file.size()) {
      message.replace(at, id.size(), file);
    }
  }
  return message;
}

Json RemoteJob::call(const ServerCall& call) const {
  try {
    return server_.call(call);
  } catch (const ServerGone&) {
    throw;
  } catch (const Error& error) {
    Error::Details details = error.details();
    details.cause = reword(std::move(details.cause));
    throw Error(details);
  }
}

// Posts a thing that must be deleted later, and gives its id.
std::string RemoteJob::create(const ServerCall& post) {
  const auto set_creating = [&](bool creating, const std::string& id = "") {
    const std::lock_guard lock(mutex_);
    creating_ = creating;
    if (!id.empty()) to_delete_.insert(fmt::format("{}/{}", post.path, escape_for_url(id)));
    created_.notify_all();
  };
  set_creating(true);
  try {
    std::string id = call(post).at("id");
    set_creating(false, id);
    return id;
  } catch (...) {
    set_creating(false);
    throw;
  }
}

// With the mutex held.
void RemoteJob::discard(std::string_view under) {
  std::erase_if(to_delete_, [&](const std::string& path) {
    if (!path.starts_with(under)) return false;
    try {
      server_.call({.method = "DELETE", .path = path, .seconds = kDeleteSeconds});
    } catch (const Error& error) {
      if (error.code() == ErrorCode::not_found) return true;
      if (under == "/") print_warning(fmt::format("{} is still on the server. {}", path, error.details().cause));
      return false;
    }
    return true;
  });
}

// An answer that is on its way names one more thing to delete. A request that takes longer is dropped by the server
// when this process ends.
void RemoteJob::abandon() {
  std::unique_lock lock(mutex_);
  created_.wait_for(lock, kCreationWait, [&] { return !creating_; });
  discard();
  lock.release();  // For good, so that the command starts nothing more.
}

}  // namespace kinevox
