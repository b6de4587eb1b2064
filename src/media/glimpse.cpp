#include "media/glimpse.h"

#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <tuple>

#include "media/demuxer.h"
#include "media/frame_reader.h"
#include "media/framing.h"
#include "media/photo.h"
#include "media/sound_reader.h"
#include "media/still_encoder.h"

namespace kinevox {
namespace {

constexpr const char* kField = "file";
constexpr double kLongestRecording = 24 * 3600;

enum class Kind { photo, clip, recording };

// Whoever scrubs through a long clip asks for many of its frames, and it is scanned only once.
Footage remembered_footage(const std::filesystem::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) throw io_error("read", path.string());
  const std::tuple identity(path, status.st_dev, status.st_ino, status.st_size, std::filesystem::last_write_time(path));
  static std::mutex mutex;
  static std::optional<std::pair<std::remove_const_t<decltype(identity)>, Footage>> last;
  {
    const std::scoped_lock lock(mutex);
    if (last && last->first == identity) return last->second;
  }
  const Footage footage(path, kField);
  const std::scoped_lock lock(mutex);
  last.emplace(identity, footage);
  return footage;
}

bool is_animated_gif(const std::filesystem::path& path) {
  const MappedFile file(path);
  const std::string_view bytes(reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size());
  return bytes.starts_with("GIF8") && remembered_footage(path).own_format().frames > 1;
}

Kind kind_of(const std::filesystem::path& path) {
  require_plain_file(path, kField);
  if (is_photo(path)) return is_animated_gif(path) ? Kind::clip : Kind::photo;
  try {
    return Demuxer(path, kField, Demuxer::Kind::clip).picture_stream() ? Kind::clip : Kind::recording;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_request) throw;
    throw unusable_file(path, kField, "is not a photo, clip or recording in a known format, or is damaged or cut short",
                        "Check that it is the right file, and that it opens elsewhere.");
  }
}

std::vector<float> waveform(SoundReader reader, std::int64_t samples, int peaks,
                            const std::function<void()>& advanced) {
  constexpr std::int64_t kAtOnce = 1 << 16;
  std::vector<float> heights(peaks);
  for (int i = 0; i < peaks; ++i) {
    for (std::int64_t left = samples * (i + 1) / peaks - samples * i / peaks; left > 0; left -= kAtOnce) {
      for (const float sample : reader.read(std::min(left, kAtOnce)))
        heights[i] = std::max(heights[i], std::abs(sample));
      advanced();
    }
    heights[i] = std::min(heights[i], 1.0F);
  }
  return heights;
}

}  // namespace

MediaInfo describe_media(const std::filesystem::path& path, int peaks, const std::function<void()>& advanced) {
  const auto with_sound = [&](MediaInfo info, const auto& source, const SoundFormat& format) {
    info.sound = true;
    if (peaks > 0) {
      info.waveform =
          waveform(SoundReader(source, 0, format), std::llround(info.duration * format.sample_rate), peaks, advanced);
    }
    return info;
  };
  const Kind kind = kind_of(path);
  if (kind == Kind::photo) return {.size = photo_size(path)};
  if (kind == Kind::recording) {
    const Recording recording = open_recording(path, kField, kLongestRecording);
    return with_sound({.duration = recording.duration}, recording, recording.format);
  }
  const Footage footage = remembered_footage(path);
  const VideoFormat format = footage.own_format();
  const MediaInfo info{.size = Size{format.width, format.height}, .fps = format.fps, .duration = footage.duration()};
  return footage.sound() ? with_sound(info, footage, *footage.sound()) : info;
}

std::string still_of(const std::filesystem::path& path, double seconds, int longest_side,
                     const std::function<Picture(const Picture&)>& draw) {
  const auto encode = [&](const Picture& picture) {
    return draw ? encode_preview(draw(picture), longest_side) : encode_preview(picture, longest_side);
  };
  const Kind kind = kind_of(path);
  if (kind == Kind::recording) throw unusable_file(path, kField, "holds no picture", "Give a photo or a clip.");
  if (kind == Kind::photo) return encode(read_photo(path));
  const Footage footage = remembered_footage(path);
  const VideoFormat& format = footage.format();
  const int frame = static_cast<int>(std::clamp(seconds * format.fps.value() + 0.01, 0.0, format.frames - 1.0));
  const Size size = size_within({format.width, format.height}, longest_side);
  return encode({size, FrameReader(footage, frame, size).read(1)});
}

}  // namespace kinevox
