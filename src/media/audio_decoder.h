#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace kinevox {

struct AudioWanted {
  int sample_rate = 0;
  int max_seconds = 0;  // Decoding stops with an error as soon as it passes this.
  std::string field;    // The request's field, for errors.
};

// The sound in an audio or video file, as the mean of its channels. Only the file at `path` is read: the path is never
// a URL, and a playlist is not followed. A file that cannot serve is an invalid_request.
std::vector<float> decode_audio(const std::filesystem::path& path, const AudioWanted& wanted);

}  // namespace kinevox
