// Telling the user of speech that is made line by line.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cli/status.h"
#include "jobs/book/events.h"

namespace kinevox {

BookEvents show_lines(StatusLine& status);

// These two do nothing for a report that has no lines. The first lists each flagged one with its time and text.
void note_lines(const nlohmann::ordered_json& report);

// Ends the command with status 3.
void exit_if_flagged(const nlohmann::ordered_json& report);

}  // namespace kinevox
