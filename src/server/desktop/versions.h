// The versions of LTX among which the user chooses, and which of our models stands for each on this machine.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "server/desktop/checkpoints.h"

namespace kinevox::desktop {

struct Version {
  std::string_view id;  // Also that of its main checkpoint.
  std::string_view label;
  LtxVersion version;
  std::string_view model;  // In our catalog.
  std::string_view text_encoder;
};

// The newest comes first.
inline constexpr auto kVersions = std::to_array<Version>({
    {"ltx-2.5-22b-distilled", "2.5", LtxVersion::v2_5, "ltx-2.5", "gemma4-12b-with-proj-ltx-2.5"},
    {"ltx-2.3-22b-distilled-1.1", "2.3", LtxVersion::v2_3, "ltx-2.3", kGemma3Id},
});

// With LTX-2.3's first release, which Kinevox does not run.
inline constexpr std::array<std::string_view, 3> kVersionIds = {kVersions[0].id, kVersions[1].id,
                                                                "ltx-2.3-22b-distilled"};

const Version* find_version(std::string_view id);

struct Install {
  const Version* version = nullptr;
  std::string model;       // The name to ask for: a served model's, the official one's or a repack's.
  bool has_model = false;  // All but the text encoder.
  bool has_encoder = false;
};

Install install_of(const Version& version, const Services& services);

// The chosen one if it is there, or else the newest that can run. With none on disk, the one to download.
Install active_install(const Backend& backend, const Choices& choices);

// The same, but a 409 with none on disk.
Install require_install(const Backend& backend, const Choices& choices);

// What has yet to be downloaded. With an LTX key, the text encoder need not be.
Checkpoints lacking(const Install& install, const Backend& backend, const Choices& choices);

// Whether there is a Gemma 3 on disk.
bool can_enhance(const Backend& backend);

}  // namespace kinevox::desktop
