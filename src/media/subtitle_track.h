#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "request/cue.h"

namespace kinevox {

// Copies the MP4 at `clip` to `fd`, packet for packet, with a track of 3GPP timed text added. `language` has three
// letters, or is empty. `fd` stays the caller's, and errors call it `name`.
void copy_with_subtitles(const std::filesystem::path& clip, std::span<const Cue> cues, const std::string& language,
                         int fd, std::string name);

}  // namespace kinevox
