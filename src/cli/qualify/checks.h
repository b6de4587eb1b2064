// What a run must show. Each check asks the system itself where it can, and does not take the server's word.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cli/qualify/clip_size.h"

namespace kinevox {

struct Check {
  std::string name;
  bool passed = false;
  std::string detail;  // Whole sentences.
};

// Who says so, and what.
using Witnesses = std::vector<std::pair<std::string, ClipSize>>;

Check check_size(const Witnesses& witnesses);
Check check_frames(const Witnesses& witnesses);

// Waits a few seconds for each worker, and for all of the process group that it leads.
Check check_workers_gone(const std::set<pid_t>& workers);

// Takes each lock for a moment. `server` is ours, whose record may still be in the file.
Check check_leases_free(const std::set<std::filesystem::path>& files, pid_t server);

}  // namespace kinevox
