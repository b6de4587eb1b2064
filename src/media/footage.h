// A clip as people save it, seen as upright sRGB frames at a constant rate, with its sound on the same timeline.
// Only the file at `path` is read: the path is never a URL, and a playlist is not followed. A file that cannot serve is
// an invalid_request for `field`, here or when a reader comes to the damage.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "media/sound.h"
#include "request/video.h"

namespace kinevox {

struct FootageIndex;

// Cheap to copy, and holds no file open.
class Footage {
 public:
  // How a picture takes a size of another shape: with its edges cut off, or between black bars.
  enum class Fit { cover, contain };

  // Reads the times of all frames, and decodes only the first.
  Footage(const std::filesystem::path& path, std::string field);

  // The size as it is shown, which may be odd, and the timeline: from 1 to 60 frames a second, for the clip's duration.
  // That is the clip's own rate and count, or its mean rate if that varies, unless those are too high or too low.
  const VideoFormat& format() const { return format_; }

  // The same size with the clip's own count and mean rate, which ClipEncoder keeps.
  VideoFormat own_format() const;

  double duration() const;

  // As nearest_clip_sound() gives it. Absent if the clip has no sound.
  std::optional<SoundFormat> sound() const;

  // Where to begin replacing `span` for that to show. At a variable rate it may lie within one of the clip's own
  // frames, and then this is where that one begins.
  int first_to_replace(FrameSpan span) const;

  // What a user would not expect of a clip that is written from it, such as that HDR is lost. Whole sentences.
  std::vector<std::string> warnings() const;

  // The same footage at another size, on a timeline of another rate: to join another clip, or to guide one.
  Footage conformed(Size size, Fraction fps, Fit fit) const;

  // For use inside this folder only.
  const FootageIndex& index() const { return *index_; }
  Fit fit() const { return fit_; }

 private:
  std::shared_ptr<const FootageIndex> index_;
  VideoFormat format_;
  Fit fit_ = Fit::contain;  // A recorded call may change its size part way.
};

}  // namespace kinevox
