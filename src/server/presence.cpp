#include "server/presence.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/secrets.h"
#include "server/desktop/launch.h"

namespace kinevox {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr const char* kFileName = "server.json";

std::optional<RunningServer> server_in(const fs::path& folder, const fs::path& home) {
  const fs::path path = folder / kFileName;
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file || ::flock(file.get(), LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK) return std::nullopt;
  try {
    const Json record = Json::parse(read_file(path));
    RunningServer server{.url = record.at("url"), .pid = record.at("pid"), .api_key = record.at("api_key")};
    if (server.api_key.empty()) server.api_key = read_secret(api_key_file(home));
    for (const auto& [name, folder] : record.at("models").items()) server.models[name] = folder.get<std::string>();
    if (record.contains("lease_file")) server.lease_file = record["lease_file"].get<std::string>();
    record.at("variables").get_to(server.variables);
    return server;
  } catch (const std::exception&) {  // It has just stopped, or the file is not ours.
    return std::nullopt;
  }
}

}  // namespace

std::map<std::string, std::string> deciding_variables() {
  std::map<std::string, std::string> variables;
  for (const char* name : {"HF_HOME", "HF_HUB_CACHE", "KINEVOX_MODEL_PATH", "CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS",
                           "KINEVOX_NO_NVENC", "KINEVOX_CPU_KERNELS", "KINEVOX_LTX_ENDPOINT"}) {
    if (const char* value = std::getenv(name)) variables[name] = value;  // Empty hides every GPU, so it counts.
  }
  return variables;
}

std::optional<RunningServer> find_server(const fs::path& home) {
  const std::optional<RunningServer> server = server_in(home, home);
  return server ? server : server_in(desktop::own_folder(home), home);
}

Presence::Presence(const fs::path& home, const RunningServer& server) : path_(home / kFileName) {
  Json record = {{"url", server.url}, {"pid", server.pid}, {"api_key", server.api_key}, {"models", Json::object()}};
  for (const auto& [name, folder] : server.models) record["models"][name] = folder.string();
  if (server.lease_file) record["lease_file"] = server.lease_file->string();
  record["variables"] = server.variables;

  // It is whole and locked before it has its name. The store's own lock keeps a second server from doing the same.
  const fs::path draft = path_.string() + ".new";
  fs::remove(draft);
  file_ = open_file(draft, O_WRONLY | O_CREAT | O_EXCL, 0600);
  if (::flock(file_.get(), LOCK_EX) != 0) throw io_error("lock", draft.string());
  write_all(file_.get(), record.dump(2, ' ', false, Json::error_handler_t::replace) + "\n", draft.string());
  fs::rename(draft, path_);
}

Presence::~Presence() { ::unlink(path_.c_str()); }

}  // namespace kinevox
