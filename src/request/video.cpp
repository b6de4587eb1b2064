#include "request/video.h"

#include <algorithm>
#include <cmath>

#include "request/checks.h"
#include "request/video_limits.h"

namespace kinevox {
namespace {

constexpr double kShortestPrediction = 1, kLongestPrediction = 20;

int on_grid(double side) { return kSizeGrid * static_cast<int>(std::lround(side / kSizeGrid)); }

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
  const double fps = request.fps.value_or(kDefaultFps).value();
  if (!request.predict_seconds) {
    const auto nearest = static_cast<int>(std::lround(request.seconds.value_or(kDefaultSeconds) * fps / 8));
    return 8 * std::clamp(nearest, 1, static_cast<int>(kLongestSeconds * fps / 8)) + 1;
  }
  // As the model's reference does it: down to the grid, but not below the shortest.
  const double seconds =
      std::clamp(predicted_seconds.value_or(kLongestPrediction), kShortestPrediction, kLongestPrediction);
  const int frames = (static_cast<int>(std::nearbyint(seconds * fps)) - 1) / 8 * 8 + 1;
  return frames < std::nearbyint(kShortestPrediction * fps) ? frames + 8 : frames;
}

void check_image_frames(const VideoRequest& request, int frames) {
  std::vector<int> taken;
  for (const ConditioningImage& image : request.images) {
    if (image.frame < -1 || image.frame >= frames) {
      throw refusal("image",
                    fmt::format("{} is for frame {}, and the clip has {}.", image.path.string(), image.frame, frames),
                    fmt::format("Use a frame from 0 to {}, or `last`.", frames - 1));
    }
    const int frame = image.frame < 0 ? frames - 1 : image.frame;
    if (std::ranges::count(taken, frame) > 0) {
      throw refusal("image", fmt::format("Two images are for frame {}.", frame),
                    "Give each its own, such as first and last: FILE@last on the command line.");
    }
    taken.push_back(frame);
  }
}

}  // namespace

std::string_view kind_of(const VideoRequest& request) {
  return request.retake ? "retake" : request.extension ? "extend" : request.bridge ? "bridge" : "video";
}

std::vector<InputFile> input_files(const VideoRequest& request) {
  std::vector<InputFile> files;
  files.reserve(request.images.size() + request.loras.size());
  for (const ConditioningImage& image : request.images) files.push_back({"image", image.path});
  for (const Lora& lora : request.loras) files.push_back({"lora", lora.path});
  if (request.audio) files.push_back({"audio", *request.audio});
  if (request.control) files.push_back({"control", request.control->video});
  if (request.control && request.control->lora) files.push_back({"control_lora", request.control->lora->path});
  if (request.retake) files.push_back({"clip", request.retake->clip});
  if (request.extension) files.push_back({"clip", request.extension->clip});
  if (request.bridge) files.push_back({"clip", request.bridge->clip});
  if (request.bridge) files.push_back({"next_clip", request.bridge->next_clip});
  if (request.embeddings) files.push_back({"embeddings", *request.embeddings});
  return files;
}

Size nearest_size(Size size) {
  const auto nearest = [](int side) {
    return side < 1 || side > kLongestSide ? side : std::max(kSizeGrid, on_grid(side));
  };
  return {nearest(size.width), nearest(size.height)};
}

VideoFormat resolve_format(const VideoRequest& request, std::optional<Size> photo,
                           std::optional<double> predicted_seconds) {
  const Size size = resolve_size(request, photo);
  const int frames = resolve_frames(request, predicted_seconds);
  check_image_frames(request, frames);
  return {size.width, size.height, frames, request.fps.value_or(kDefaultFps)};
}

}  // namespace kinevox
