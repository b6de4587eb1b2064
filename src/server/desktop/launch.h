// What LTX Desktop tells the backend that it starts, in variables.
#pragma once

#include <filesystem>
#include <string>

namespace kinevox {
struct ServerSettings;
}

namespace kinevox::desktop {

struct Launch {
  std::filesystem::path data_folder;  // The application's. Only `outputs` in it is written to.
  std::string admin_token;            // Empty if there is none.
  bool dev_mode = false;
};

// Where this server keeps its queue and all else, so that an ordinary one can run beside it.
inline std::filesystem::path own_folder(const std::filesystem::path& home) { return home / "ltx-desktop"; }

// Makes these the settings of the application's backend, whatever a file or our own variables say of where to listen.
void apply_launch(ServerSettings& settings);

// Refuses settings that flags have since taken off loopback, or given another key.
void check_launch(const ServerSettings& settings);

}  // namespace kinevox::desktop
