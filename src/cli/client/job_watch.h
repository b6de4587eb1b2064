// Waiting for a server's job and fetching its files, through restarts of the server.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "cli/client/server_client.h"
#include "cli/status.h"

namespace kinevox {

std::string job_path(const std::string& id);

// Repeats `attempt` while the server is gone, for up to a minute at a stretch. `attempt` calls its argument whenever it
// hears from the server.
void outlast_restarts(const std::function<void(const std::function<void()>& heard)>& attempt);

using Rewording = std::function<std::string(std::string)>;

// Shows a job's notes, warnings and progress as a command shows its own, and gives the job once it has ended.
nlohmann::ordered_json watch_job(const ServerClient& server, const std::string& id, StatusLine& status,
                                 const Rewording& reword = std::identity());

using JobListener = std::function<void(const nlohmann::ordered_json& job)>;

// The same for a server that will not come back. `listener` gets each state of the job, to its last.
void follow_job(const ServerClient& server, const std::string& id, StatusLine& status, const JobListener& listener);

// Throws the error of a job that has ended without success.
void check_success(const nlohmann::ordered_json& job, const Rewording& reword = std::identity());

// Writes what the server has at `path` to a descriptor, which errors call `name`.
void download(const ServerClient& server, const std::string& path, int descriptor, const std::string& name);

}  // namespace kinevox
