// The `runs` of a report, for a person.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace kinevox {

// A table, with a line for each run, and under it one for the known figures of a run like it.
std::string format_figures(const nlohmann::ordered_json& runs);

// A line for each check that failed.
std::vector<std::string> list_failures(const nlohmann::ordered_json& runs);

}  // namespace kinevox
