// The arithmetic between a result and the windows that the model makes of it.
//
// A result has any size, length and rate. A window is on the model's grid: it is padded to get there, and trimmed
// afterwards. It reaches only a few seconds into footage, so its cost does not depend on the footage's length.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "request/video.h"

namespace kinevox {

// How many frames begin before `seconds`.
int frames_before(double seconds, Fraction fps);

// The nearest count of frames to a length, and at least one.
int frames_in(double seconds, Fraction fps);

// A picture lies in the top left corner of the padded size.
struct Canvas {
  Size picture;
  Size padded;

  bool operator==(const Canvas&) const = default;
};

Canvas padded_to(Size picture, int grid);

// The size itself, or the same shape with as many pixels as `lines` have at 16:9 if that is fewer.
Size at_most(Size size, double lines);

struct VideoWindow {
  int origin = 0;  // The result's frame that the window's first one shows. It may lie before the result's first.
  int frames = 0;  // 8k+1
  FrameSpan made;  // The result's frames that come from this window.

  // In the window's own frames:
  FrameSpan source;                  // those that are encoded from footage, as 8k+1 from a multiple of 8;
  FrameSpan anew;                    // those that the model is to make;
  std::optional<int> before, after;  // and the nearest on each side that it is given, and only reproduces.

  bool operator==(const VideoWindow&) const = default;
};

// Each refuses a span that is outside the clip, or longer than the model makes at once.
VideoWindow retake_window(const VideoFormat& clip, double start, double end);
VideoWindow extension_window(const VideoFormat& clip, double seconds, Extension::Side at);
VideoWindow bridge_window(const VideoFormat& clip, double seconds);

// The one window of a clip that is made whole.
VideoWindow whole_window(int frames);

// The windows of a clip that follows a sound, whose mean square in each frame is `loudness`. They are of up to ten
// seconds, and meet at pauses. Each but the first begins with the last frame of the one before.
std::vector<VideoWindow> chained_windows(std::span<const float> loudness, Fraction fps);

// What is known of a request's files.
struct VideoGuides {
  std::optional<Size> photo;
  std::optional<VideoFormat> control;
  std::optional<double> sound_seconds;
  std::optional<double> predicted_seconds;
};

// resolve_format(), after what the request leaves open has been taken from its sound or its control video.
VideoFormat follow_guides(const VideoRequest& request, const VideoGuides& guides);

}  // namespace kinevox
