// A server's jobs, for a person.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace kinevox {

// A table, with a line for each.
std::string describe_jobs(const nlohmann::ordered_json& jobs);

// All of one.
std::string describe_job(const nlohmann::ordered_json& job);

}  // namespace kinevox
