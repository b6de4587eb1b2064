#include "request/video_window.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/divide_up.h"
#include "request/checks.h"
#include "request/video_limits.h"

namespace kinevox {
namespace {

constexpr double kRetakeContext = 2;  // Seconds, on each side.
constexpr double kExtensionContext = 3;
constexpr double kPartSeconds = 10;
constexpr double kPauseSeconds = 0.3;

// The autoencoder keeps the first frame, then packs 8 frames into each latent frame.
int up_to_grid(int frames) { return 8 * divide_up(frames - 1, 8) + 1; }
int down_to_grid(int frames) { return frames < 1 ? 0 : (frames - 1) / 8 * 8 + 1; }

// A whole number of latent frames.
int context_frames(double seconds, Fraction fps) { return 8 * divide_up(frames_before(seconds, fps), 8); }

int bounded(const char* field, int frames, Fraction fps) {
  const double most = std::min(kLongestSeconds, std::floor(kMostFrames / fps.value()));
  if ((frames - 1) / fps.value() <= most) return frames;
  throw refusal(field,
                fmt::format("That is {:.1f} seconds, and at this clip's rate the model makes at most {} at once.",
                            frames / fps.value(), most),
                "Work on a shorter span, and then on the next.");
}

// A window whose new frames begin a latent frame, after up to `context` seconds of what precedes them. It ends with
// them.
VideoWindow leading_up_to(FrameSpan made, const char* field, double context, Fraction fps) {
  const int lead = down_to_grid(std::min(made.first, context_frames(context, fps) + 1));
  const int end = lead + bounded(field, made.end - made.first, fps);
  return {.origin = made.first - lead,
          .frames = up_to_grid(end),
          .made = made,
          .source = {0, lead},
          .anew = {lead, end},
          .before = lead > 0 ? std::optional(lead - 1) : std::nullopt};
}

// The last of the quietest places from `first` to `last`.
int pause_in(std::span<const float> loudness, int first, int last, Fraction fps) {
  const int reach = frames_in(kPauseSeconds / 2, fps);
  std::vector<double> around;
  for (int cut = first; cut <= last; ++cut) {
    around.push_back(std::accumulate(loudness.begin() + std::max(cut - reach, 0),
                                     loudness.begin() + std::min<int>(cut + reach, std::ssize(loudness)), 0.0));
  }
  const double quiet = 1.5 * std::ranges::min(around) + 1e-7;
  while (around.back() > quiet) around.pop_back();
  return first + static_cast<int>(around.size()) - 1;
}

}  // namespace

int frames_in(double seconds, Fraction fps) { return std::max<int>(1, std::lround(seconds * fps.value())); }

int frames_before(double seconds, Fraction fps) { return static_cast<int>(std::ceil(seconds * fps.value() - 1e-6)); }

Canvas padded_to(Size picture, int grid) {
  return {picture, {grid * divide_up(picture.width, grid), grid * divide_up(picture.height, grid)}};
}

Size at_most(Size size, double lines) {
  // A little is allowed over, so that 1920x1088 is still 1080p.
  const double scale = std::min(std::sqrt(lines * lines * 16 / 9 / size.width / size.height),
                                1.0 * kLongestSide / std::max(size.width, size.height));
  if (scale > 0.99 && std::max(size.width, size.height) <= kLongestSide) return size;
  const auto scaled = [&](int side) { return std::max<int>(1, std::lround(side * scale)); };
  return {scaled(size.width), scaled(size.height)};
}

VideoWindow retake_window(const VideoFormat& clip, double start, double end) {
  const double duration = clip.frames / clip.fps.value();
  if (start >= duration) {
    throw refusal("start", fmt::format("The span starts at {} seconds, and the clip lasts {:.3f}.", start, duration),
                  "Give a start within the clip.");
  }
  // A span in which no frame begins has the one that is showing.
  const int last = std::clamp(frames_before(std::min(end, duration), clip.fps), 1, clip.frames);
  const FrameSpan made{std::min(frames_before(start, clip.fps), last - 1), last};
  VideoWindow window = leading_up_to(made, "end", kRetakeContext, clip.fps);
  const int following = clip.frames - window.origin - window.frames;
  if (following > 0) {
    window.after = window.frames;
    window.frames += std::min(8 * divide_up(following, 8), context_frames(kRetakeContext, clip.fps));
  }
  window.source = {0, window.frames};
  return window;
}

VideoWindow extension_window(const VideoFormat& clip, double seconds, Extension::Side at) {
  const int added = frames_in(seconds, clip.fps);
  if (at == Extension::Side::end) {
    VideoWindow window = leading_up_to({clip.frames, clip.frames + added}, "seconds", kExtensionContext, clip.fps);
    window.anew.end = window.frames;
    return window;
  }
  // The first latent frame of anything encoded is of one frame, and would be out of place among those of eight. So the
  // source is read from one frame early, and that latent frame is made anew.
  const int lead = up_to_grid(bounded("seconds", added, clip.fps));
  const int frames = lead + std::min(8 * std::max(1, clip.frames / 8), context_frames(kExtensionContext, clip.fps));
  return {.origin = added - lead,
          .frames = frames,
          .made = {0, added},
          .source = {lead - 1, frames},
          .anew = {0, lead},
          .after = lead};
}

VideoWindow bridge_window(const VideoFormat& clip, double seconds) {
  const int added = frames_in(seconds, clip.fps);
  const int end = 1 + bounded("seconds", added, clip.fps);
  return {.origin = clip.frames - 1,
          .frames = up_to_grid(end + 1),
          .made = {clip.frames, clip.frames + added},
          .anew = {1, end},
          .before = 0,
          .after = end};
}

VideoWindow whole_window(int frames) {
  return {.frames = up_to_grid(frames), .made = {0, frames}, .anew = {0, frames}};
}

std::vector<VideoWindow> chained_windows(std::span<const float> loudness, Fraction fps) {
  const int frames = static_cast<int>(loudness.size());
  const int longest = up_to_grid(frames_in(kPartSeconds, fps));
  std::vector<VideoWindow> windows;
  for (int first = 0; first < frames; first = windows.back().made.end) {
    const int origin = std::max(first - 1, 0);
    // No part is less than a fifth of the longest.
    const int end = frames - origin <= longest ? frames
                                               : pause_in(loudness, origin + longest / 2,
                                                          std::min(origin + longest, frames - longest / 5), fps);
    windows.push_back({.origin = origin,
                       .frames = up_to_grid(end - origin),
                       .made = {first, end},
                       .anew = {first - origin, end - origin},
                       .before = first > 0 ? std::optional(0) : std::nullopt});
  }
  return windows;
}

VideoFormat follow_guides(const VideoRequest& request, const VideoGuides& guides) {
  VideoRequest settled = request;
  std::optional<Size> shape = guides.photo;
  std::optional<double> seconds = guides.sound_seconds;
  if (const std::optional<VideoFormat>& control = guides.control) {
    shape = Size{control->width, control->height};
    if (!seconds) seconds = control->frames / control->fps.value();
    if (!request.fps) settled.fps = control->fps;
    if (!request.size && !request.resolution && !request.aspect)
      settled.size = at_most(*shape, kResolutions.back().name);
  }
  const Fraction fps = settled.fps.value_or(kDefaultFps);
  if (seconds && !request.frames) settled.frames = std::max(1, frames_before(request.seconds.value_or(*seconds), fps));
  const VideoFormat format = resolve_format(settled, shape, guides.predicted_seconds);
  // Only a sound can be followed in parts, and only now is the control video's rate known.
  if (guides.control && !guides.sound_seconds &&
      (format.frames > kMostFrames || (format.frames - 1) / fps.value() > kLongestSeconds)) {
    throw refusal(request.frames    ? "frames"
                  : request.seconds ? "seconds"
                                    : "control",
                  fmt::format("The clip would have {} frames in {:.1f} seconds, and the most is {} in {}.",
                              format.frames, format.frames / fps.value(), kMostFrames, kLongestSeconds),
                  "Give a shorter length, to follow only the beginning of the control video.");
  }
  return format;
}

}  // namespace kinevox
