#include "request/video.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "request/checks.h"

namespace kinevox {
namespace {

constexpr int kGrid = 64;  // The autoencoder's 32 pixels, at the first stage's half size.
constexpr int kLongestSide = 4096;
constexpr int kMostFrames = 2001;
constexpr double kLongestSeconds = 60;
constexpr double kShortestPrediction = 1, kLongestPrediction = 20;
constexpr std::size_t kMostPromptBytes = 64 << 10;

struct Resolution {
  int name;
  Size wide;  // At 16:9, as near as the grid allows.
};
constexpr std::array<Resolution, 3> kResolutions = {{{540, {896, 512}}, {720, {1280, 704}}, {1080, {1920, 1088}}}};

void check_size(Size size) {
  if (std::min(size.width, size.height) < 1 || std::max(size.width, size.height) > kLongestSide) {
    throw refusal("size", fmt::format("{}x{} is out of range.", size.width, size.height),
                  fmt::format("Use sides from {} to {}.", kGrid, kLongestSide));
  }
  if (size.width % kGrid == 0 && size.height % kGrid == 0) return;
  const auto below = [](int side) { return std::max(kGrid, side / kGrid * kGrid); };
  const auto above = [](int side) { return (side + kGrid - 1) / kGrid * kGrid; };
  const std::string smaller = fmt::format("{}x{}", below(size.width), below(size.height));
  const std::string larger = fmt::format("{}x{}", above(size.width), above(size.height));
  throw refusal("size",
                fmt::format("LTX-2 makes sides that are multiples of {}, and {}x{} is not such a size.", kGrid,
                            size.width, size.height),
                smaller == larger ? fmt::format("Use {}.", smaller) : fmt::format("Use {} or {}.", smaller, larger));
}

// The video autoencoder keeps the first frame, then packs 8 frames into each latent frame.
void check_frames(int frames) {
  check_range<int>("frames", frames, 1, kMostFrames);
  if ((frames - 1) % 8 == 0) return;
  const int below = frames - (frames - 1) % 8;
  throw refusal("frames", fmt::format("LTX-2 makes 8k+1 frames, and {} is not such a count.", frames),
                fmt::format("Use {} or {}.", below, below + 8));
}

void check_picture(const VideoRequest& request) {
  if (request.size && (request.resolution || request.aspect)) {
    throw refusal("size", "A size leaves nothing for a resolution or an aspect to decide.",
                  "Give the one or the others.");
  }
  if (request.size) check_size(*request.size);
  if (request.resolution && std::ranges::count(kResolutions, *request.resolution, &Resolution::name) == 0) {
    throw refusal("resolution", fmt::format("There is no resolution {}p.", *request.resolution),
                  "Use 540p, 720p or 1080p, or give a size.");
  }
  if (request.aspect && std::clamp(request.aspect->value(), 0.25, 4.0) != request.aspect->value()) {
    throw refusal("aspect", "The aspect is out of range.", "Use one from 1:4 to 4:1.");
  }
}

void check_length(const VideoRequest& request) {
  check_range<double>("fps", request.fps.value(), 1, 60);
  if (request.frames && (request.seconds || request.predict_seconds)) {
    throw refusal("frames", "The length is given both in frames and in seconds.", "Give one.");
  }
  if (request.frames) check_frames(*request.frames);
  check_range("seconds", request.seconds, 0.1, std::min(kLongestSeconds, std::floor(kMostFrames / request.fps.value())),
              " at this frame rate");
  if (request.frames && (*request.frames - 1) / request.fps.value() > kLongestSeconds) {
    throw refusal("frames",
                  fmt::format("At this rate, {} frames last over {} seconds.", *request.frames, kLongestSeconds),
                  "Use fewer frames or a higher rate.");
  }
}

int on_grid(double side) { return kGrid * static_cast<int>(std::lround(side / kGrid)); }

// As many pixels as the resolution has at 16:9, in another shape.
Size size_for(const Resolution& resolution, double aspect) {
  const auto [wide, high] = resolution.wide;
  if (std::abs(std::max(aspect, 1 / aspect) - 16.0 / 9) < 0.02) return aspect > 1 ? Size{wide, high} : Size{high, wide};
  const int shorter = on_grid(std::sqrt(wide * high / std::max(aspect, 1 / aspect)));
  const int longer = on_grid(shorter * std::max(aspect, 1 / aspect));
  return aspect > 1 ? Size{longer, shorter} : Size{shorter, longer};
}

Size resolve_size(const VideoRequest& request, std::optional<Size> photo) {
  if (request.size) return *request.size;
  const double of_photo = photo ? std::clamp(1.0 * photo->width / photo->height, 0.25, 4.0) : 16.0 / 9;
  return size_for(*std::ranges::find(kResolutions, request.resolution.value_or(540), &Resolution::name),
                  request.aspect ? request.aspect->value() : of_photo);
}

int resolve_frames(const VideoRequest& request, std::optional<double> predicted_seconds) {
  if (request.frames) return *request.frames;
  const double fps = request.fps.value();
  if (!request.predict_seconds) {
    const auto nearest = static_cast<int>(std::lround(request.seconds.value_or(5) * fps / 8));
    return 8 * std::clamp(nearest, 1, static_cast<int>(kLongestSeconds * fps / 8)) + 1;
  }
  // As the model's reference does it: down to the grid, but not below the shortest.
  const double seconds =
      std::clamp(predicted_seconds.value_or(kLongestPrediction), kShortestPrediction, kLongestPrediction);
  const int frames = (static_cast<int>(std::nearbyint(seconds * fps)) - 1) / 8 * 8 + 1;
  return frames < std::nearbyint(kShortestPrediction * fps) ? frames + 8 : frames;
}

}  // namespace

void validate(const VideoRequest& request) {
  if (is_blank(request.prompt) && !(request.prompt.empty() && request.embeddings)) {
    throw refusal("prompt", "There is no prompt.", "Describe the clip, or supply a prompt's embeddings.");
  }
  if (request.prompt.size() > kMostPromptBytes) {
    throw refusal("prompt",
                  fmt::format("The prompt is longer than {} KiB, far past the text encoder's 1024 tokens.",
                              kMostPromptBytes >> 10),
                  "Shorten it.");
  }
  check_picture(request);
  check_length(request);
  if (request.images.size() > kMostImages) {
    throw refusal("image", fmt::format("There are more than {} images.", kMostImages), "Use fewer.");
  }
  for (const ConditioningImage& image : request.images) {
    check_range<double>("image", image.strength, 0, 1, " as the strength");
  }
  check_range<std::int64_t>("memory_limit", request.memory_limit, 1, std::int64_t{1} << 50, " bytes");
}

Size nearest_size(Size size) {
  const auto nearest = [](int side) { return side < 1 || side > kLongestSide ? side : std::max(kGrid, on_grid(side)); };
  return {nearest(size.width), nearest(size.height)};
}

VideoFormat resolve_format(const VideoRequest& request, std::optional<Size> photo,
                           std::optional<double> predicted_seconds) {
  const Size size = resolve_size(request, photo);
  const int frames = resolve_frames(request, predicted_seconds);
  std::vector<int> taken;
  for (const ConditioningImage& image : request.images) {
    if (image.frame < -1 || image.frame >= frames) {
      throw refusal("image",
                    fmt::format("{} is for frame {}, and the clip has {}.", image.path.string(), image.frame, frames),
                    fmt::format("Use a frame from 0 to {}, or `last`.", frames - 1));
    }
    const int frame = image.frame < 0 ? frames - 1 : image.frame;
    if (std::ranges::count(taken, frame) > 0) {
      throw refusal("image", fmt::format("Two images are for frame {}.", frame), "Give each its own, as in FILE@last.");
    }
    taken.push_back(frame);
  }
  return {size.width, size.height, frames, request.fps};
}

}  // namespace kinevox
