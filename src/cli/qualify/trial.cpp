#include "cli/qualify/trial.h"

#include <fcntl.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "cli/client/job_watch.h"
#include "cli/qualify/checks.h"
#include "cli/qualify/ffprobe.h"
#include "cli/qualify/own_server.h"
#include "cli/qualify/scratch_folder.h"
#include "hub/hash.h"
#include "hub/names.h"
#include "request/reports.h"
#include "request/video_fields.h"
#include "request/video_words.h"
#include "server/submission.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* kFolderName = "local";  // A server takes no path in a request.
constexpr long kCallSeconds = 120;

bool is_folder(const std::string& model) { return parse_video_name(model).type == ModelName::Type::video_folder; }

std::vector<std::string> server_flags(const Trial& trial) {
  std::vector<std::string> flags;
  if (const std::string& model = trial.request.model.value(); is_folder(model)) {
    flags.push_back(fmt::format("--model={}={}", kFolderName, fs::absolute(model).string()));
  }
  if (trial.lease_file) flags.push_back("--lease-file=" + trial.lease_file->string());
  return flags;
}

// Null where the server has left none.
Json part_of(const Json& whole, const char* path) {
  const Json::json_pointer pointer(path);
  return whole.contains(pointer) ? whole.at(pointer) : Json();
}

class Attempt {
 public:
  explicit Attempt(const Trial& trial) : trial_(trial), server_(home_.path(), server_flags(trial)) {}

  Json run() {
    const bool made = step("job", [&] { make_clip(); });
    if (client_) {
      const bool unloaded = step("worker_gone", [&] { unload(); });
      if (unloaded && (made || !workers_.empty())) checks_.push_back(check_workers_gone(workers_));
      checks_.push_back(check_leases_free(leases_, server_.pid()));
      step("figures", [&] { read_figures(made); });
    }
    if (made) step("clip", [&] { examine_clip(); });
    pass_on_stderr();
    if (trial_.keep_as) keep_files();
    return report();
  }

 private:
  // If `work` throws, that is the failure of the check with this name.
  bool step(const char* check, const std::function<void()>& work) {
    try {
      work();
      return true;
    } catch (const ServerGone& error) {
      checks_.push_back({check, false, "The server has crashed or hung. " + error.details().cause});
    } catch (const std::exception& exception) {
      checks_.push_back({check, false, as_error(exception).what()});
    }
    return false;
  }

  Json call(const char* method, const std::string& path, const Json& body = Json::object()) const {
    return client_.value().call({.method = method, .path = path, .json = to_text(body), .seconds = kCallSeconds});
  }

  void make_clip() {
    const ServerClient& client = client_.emplace(server_.connect());
    VideoRequest request = trial_.request;
    if (is_folder(request.model.value())) request.model = kFolderName;

    const Stopwatch clock;
    const Json accepted = client.call({.method = "POST", .path = "/v1/jobs", .json = to_text(to_fields(request, {}))});
    const Json& resolved = accepted.at("request");
    witnesses_ = {{"request", trial_.size()},
                  {"api", {parse_size(resolved.at("size").get<std::string>()), resolved.at("frames")}}};

    // A worker that is ended with its job can be seen only while that runs.
    StatusLine status;
    Json phase;
    follow_job(client, accepted.at("id"), status, [&](const Json& job) {
      job_ = job;
      seconds_ = clock.seconds();
      if (const Json now = part_of(job, "/progress/phase"); std::exchange(phase, now) != now) look();
    });
    check_success(job_);
    const int attempts = job_.at("attempts");
    checks_.push_back({"job", attempts == 1,
                       attempts == 1 ? "It succeeded."
                                     : fmt::format("It lost a worker, and succeeded only at attempt {}.", attempts)});
  }

  // Notes the workers that hold the model, and the locks that the server has claimed.
  Json look() {
    Json telemetry = call("GET", "/v1/telemetry");
    for (const Json& worker : telemetry.at("workers")) {
      if (!worker.at("model").is_null()) workers_.insert(worker.at("pid").get<pid_t>());
    }
    for (const Json& lease : telemetry.at("leases")) leases_.emplace(lease.at("file").get<std::string>());
    return telemetry;
  }

  // The server stays up, since its exit would end the worker and free the lease whatever the unload had done.
  void unload() {
    look();
    call("POST", "/v1/models/unload");
  }

  void read_figures(bool made) {
    run_ = look().at("last");
    if (!made) return;
    const auto is_measured = [&](const char* key) { return run_.at("memory").at(key) > 0; };
    const bool whole = part_of(run_, "/id") == job_.at("id") && run_.at("status") == "succeeded" &&
                       is_measured("engine_peak_bytes") && is_measured("process_tree_peak_bytes");
    checks_.push_back(
        {"figures", whole,
         whole ? "The job's profile is whole." : "The job's profile lacks its end or its peaks of memory."});
  }

  void examine_clip() {
    const Json& result = job_.at("result");
    witnesses_.push_back({"worker", {{result.at("width"), result.at("height")}, result.at("frames")}});
    download(client_.value(), job_path(job_.at("id")) + "/content", open_file(clip_, O_WRONLY | O_CREAT).get(), clip_);
    const std::string content = read_file(clip_);
    output_ = {{"bytes", content.size()}, {"sha256", sha256(content)}};
    witnesses_.emplace_back("ffprobe", probe_clip(clip_));
    checks_.insert(checks_.end(),
                   {{"clip", true, "ffprobe decodes it."}, check_size(witnesses_), check_frames(witnesses_)});
  }

  // The log's own lines are JSON. Any other is a library's, and may be all that there is to explain a crash.
  void pass_on_stderr() const {
    std::istringstream log(read_file(server_.log()));
    for (std::string line; std::getline(log, line);) {
      if (!line.starts_with('{')) print_note(line);
    }
  }

  void keep_files() const {
    const Json profile = part_of(run_, "/profile");
    for (const fs::path& file : {clip_, server_.log(), fs::path(profile.is_null() ? "" : profile.get<std::string>())}) {
      std::error_code failure;
      if (!fs::exists(file, failure)) continue;
      const fs::path kept = fs::path(trial_.keep_as.value()) += file.extension();
      fs::copy_file(file, kept, fs::copy_options::overwrite_existing, failure);
      if (failure) print_warning(fmt::format("Cannot write {}: {}.", kept.string(), failure.message()));
    }
  }

  Json report() const {
    Json checks = Json::array();
    for (const auto& [name, passed, detail] : checks_) {
      checks.push_back({{"name", name}, {"passed", passed}, {"detail", detail}});
    }
    Json sizes = Json::object();
    for (const auto& [who, size] : witnesses_) sizes[who] = to_string(size);
    const Json waited = part_of(run_, "/lease_waited_seconds");
    const bool timed = waited.is_number() && part_of(job_, "/status") == "succeeded";
    return {{"size", to_string(trial_.size())},
            {"passed", std::ranges::all_of(checks_, &Check::passed)},
            {"checks", checks},
            {"sizes", sizes},
            {"wall_seconds", timed ? Json(to_millisecond(seconds_ - waited.get<double>())) : Json()},
            {"lease_waited_seconds", waited},
            {"timings", part_of(job_, "/result/timings")},
            {"memory", part_of(run_, "/memory")},
            {"plan", part_of(job_, "/result/plan")},
            {"identity", part_of(run_, "/identity")},
            {"clip", output_},
            {"warnings", part_of(job_, "/warnings")},
            {"known", known_figures()}};
  }

  Json known_figures() const {
    const KnownRun* known = trial_.known;
    if (known == nullptr || part_of(run_, "/identity/engine") != known->engine) return {};
    return {{"machine", known->machine}, {"wall_seconds", known->wall_seconds}, {"peak_bytes", known->peak_bytes}};
  }

  const Trial& trial_;
  const ScratchFolder home_;
  const fs::path clip_ = home_.path() / "clip.mp4";
  OwnServer server_;
  std::optional<ServerClient> client_;

  Json job_;            // As it was last seen,
  double seconds_ = 0;  // and when.
  Json run_;            // From the telemetry.
  Json output_;
  std::set<pid_t> workers_;
  std::set<fs::path> leases_;
  Witnesses witnesses_;
  std::vector<Check> checks_;
};

}  // namespace

Json run_trial(const Trial& trial) { return Attempt(trial).run(); }

}  // namespace kinevox
