#include "cli/local_run.h"

#include <unistd.h>

#include "base/environment.h"
#include "cli/client/server_client.h"
#include "cli/progress.h"

namespace kinevox {

Runtime local_runtime(std::optional<std::filesystem::path> lease_file) {
  if (!lease_file) lease_file = environment_variable("KINEVOX_LEASE_FILE");
  if (const auto server = lease_file ? std::nullopt : ServerClient::find_own()) lease_file = server->own()->lease_file;
  const HubSettings settings = HubSettings::from_environment();
  return {Models(Hub(settings, show_downloads(settings)), {}),
          {.lease_file = std::move(lease_file), .single_job = true}};
}

Run local_run(StatusLine& status) {
  const auto waiting = [&status, first = true](const LeaseWait& wait) mutable {
    if (std::exchange(first, false)) status.begin_phase();
    status.show(describe(wait));
  };
  return {.id = fmt::format("cli-{}", ::getpid()),
          .events = {.notice = print_note, .waiting = waiting, .loading = [&status](const std::string& model) {
                       status.show("Loading " + model);
                     }}};
}

}  // namespace kinevox
