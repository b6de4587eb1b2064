// The application's settings. Its settings.json is only ever read. What the user changes while Kinevox is the backend
// is kept in a file of ours, and holds until they change that setting under the original backend.
#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "server/desktop/launch.h"

namespace kinevox::desktop {

// Those that have an effect here.
struct Preferences {
  bool cloud_video = false;  // Each of these two also needs a key.
  bool cloud_text = false;
  bool enhance_text = false;   // Of a clip from a prompt alone,
  bool enhance_image = false;  // and of one from a photo.
  std::optional<std::uint64_t> locked_seed;
  std::filesystem::path models_folder;
  std::string version;  // The id of the chosen one, if any.
};

// Thread-safe. The files are read at each call, and what cannot be read has its default.
class PreferenceFiles {
 public:
  PreferenceFiles(const Launch& launch, const std::filesystem::path& home)
      : data_folder_(launch.data_folder), own_file_(own_folder(home) / "settings.json") {}

  Preferences read() const;

  // Every setting but the keys, by its name in settings.json.
  nlohmann::json values() const;
  void change(const nlohmann::json& values) const;

  // Copies the application's LTX key to `key_file`, unless that has one. It does so once for each key, so one that is
  // cleared stays cleared.
  void adopt_key(const std::filesystem::path& key_file) const;

 private:
  nlohmann::json inherited() const;

  std::filesystem::path data_folder_;
  std::filesystem::path own_file_;
};

}  // namespace kinevox::desktop
