// Running a request in this process's own worker.
#pragma once

#include <filesystem>
#include <optional>

#include "cli/status.h"
#include "jobs/runtime.h"

namespace kinevox {

// It shows downloads on stderr. With no `lease_file`, that is KINEVOX_LEASE_FILE, the running server's, or each GPU's
// own.
Runtime local_runtime(std::optional<std::filesystem::path> lease_file = {});

// Notices, the wait for the lease and loading go to stderr. `status` must outlive the run.
Run local_run(StatusLine& status);

}  // namespace kinevox
