// Where the hub and its cache are, from the same variables as Hugging Face's own clients.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"

namespace kinevox {

struct HubToken {
  std::string value;   // Empty if there is none. Never shown.
  std::string source;  // The variable or file that it came from.
};

struct HubSettings {
  using Variables = std::function<std::optional<std::string>(const char* name)>;

  static HubSettings from_environment(const Variables& variable = environment_variable);

  // The first that there is of the three below. The saved one is read now.
  HubToken token() const;

  HubToken given_token;                    // By a variable.
  std::filesystem::path saved_token_file;  // Kinevox's own.
  HubToken login_token;                    // That of `hf auth login`.

  std::string endpoint;  // With no final slash.
  std::filesystem::path cache;
  std::string offline;          // The variable that forbids requests. Empty if they are allowed.
  std::string github_endpoint;  // Of its API, which lists VibeVoice's presets. With no final slash.
  std::string github_token;     // Empty if there is none. Never shown.
  std::string ltx_endpoint;     // Of the LTX cloud. With no final slash.
  std::filesystem::path ltx_key_file;
  int metadata_timeout = 10;  // Seconds.
  int download_timeout = 10;  // Seconds without a byte.
  bool symlinks = true;
  bool progress_bars = true;
  std::string certificate_file;  // Empty for the system's.
  std::string certificate_folder;
  std::vector<std::filesystem::path> model_folders;  // Other programs', which are only read. They need not exist.
  std::function<std::filesystem::path()> first_model_folder;  // If set, one more, which may move while we run.
};

}  // namespace kinevox
