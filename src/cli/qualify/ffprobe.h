// The ffprobe on PATH, as a witness that shares no code of ours.
#pragma once

#include <filesystem>
#include <string>

#include "cli/qualify/clip_size.h"

namespace kinevox {

// Throws if there is none that runs.
std::string ffprobe_version();

// The frames are those that it decodes, whatever the file's index claims.
ClipSize probe_clip(const std::filesystem::path& clip);

}  // namespace kinevox
