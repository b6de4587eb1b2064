#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "media/footage.h"
#include "media/sound.h"

namespace kinevox {

// The sound of an audio or video file. It begins with its first sample, or if there is a picture, when that does.
struct Recording {
  std::filesystem::path path;
  std::string field;   // The request's field, for errors.
  SoundFormat format;  // As nearest_clip_sound() gives it.
  double duration = 0;
  std::optional<double> origin;  // With a picture, on the file's clock. The sound then keeps its times, gaps and all.
};

// Decodes it all, keeping none, so the duration is exact. It refuses one of over `max_seconds` on coming to that.
Recording open_recording(const std::filesystem::path& path, std::string field, double max_seconds);

// Sound in order, converted as by convert_sound(). `first` counts samples at the rate of `format`, and may be negative.
class SoundReader {
 public:
  // On the footage's timeline, whose frame 0 begins at sample 0. It seeks, so where it begins costs nothing.
  SoundReader(const Footage& footage, std::int64_t first, const SoundFormat& format);
  SoundReader(const Recording& recording, std::int64_t first, const SoundFormat& format);
  SoundReader(SoundReader&&) noexcept;
  ~SoundReader();

  // The next [count, channels]. They are silent wherever the file has no sound: before it, after it and in its gaps.
  std::vector<float> read(std::int64_t count);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kinevox
