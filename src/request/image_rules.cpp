#include "request/image_rules.h"

#include <algorithm>
#include <cmath>

#include "request/checks.h"

namespace kinevox {
namespace {

std::int64_t pixels_of(Size size) { return std::int64_t{size.width} * size.height; }

bool sides_in_range(Size size) {
  return std::min(size.width, size.height) >= 1 && std::max(size.width, size.height) <= kLongestImageSide;
}

int on_image_grid(double side) { return kImageGrid * std::max(1, static_cast<int>(std::lround(side / kImageGrid))); }

// The largest size on the grid that has about the same shape, is no larger, and is within the limits.
Size within_limits(Size size) {
  const double scale = std::min({1.0, std::sqrt(1.0 * kMostImagePixels / pixels_of(size)),
                                 1.0 * kLongestImageSide / std::max(size.width, size.height)});
  const auto down = [&](int side) { return kImageGrid * std::max(1, static_cast<int>(side * scale / kImageGrid)); };
  return {down(size.width), down(size.height)};
}

void check_image_size(Size size) {
  if (!sides_in_range(size)) {
    throw refusal("size", fmt::format("{}x{} is out of range.", size.width, size.height),
                  fmt::format("Use sides from {} to {}.", kImageGrid, kLongestImageSide));
  }
  if (pixels_of(size) > kMostImagePixels) {
    const Size largest = within_limits(size);
    throw refusal("size", fmt::format("{}x{} has more pixels than Z-Image's 2048x2048.", size.width, size.height),
                  fmt::format("Use {}x{} or less.", largest.width, largest.height));
  }
  if (const Size nearest = nearest_image_size(size); nearest != size) {
    throw refusal("size",
                  fmt::format("Z-Image makes sides that are multiples of {}, and {}x{} is not such a size.", kImageGrid,
                              size.width, size.height),
                  fmt::format("Use {}x{}.", nearest.width, nearest.height));
  }
}

void check_strength(const ImageRequest& request) {
  if (request.strength && !request.image) {
    throw refusal("strength", "A strength says how far to leave an image, and there is none.",
                  "Give an image to start from, or no strength.");
  }
  check_range<double>("strength", request.strength, 0, 1);
  if (skipped_steps(request) < request.steps.value_or(kDefaultImageSteps)) return;
  throw refusal("strength", "This strength leaves no step to run, so the image would not change.",
                "Use a higher one, such as 0.3.");
}

}  // namespace

void validate(const ImageRequest& request) {
  if (is_blank(request.prompt)) throw refusal("prompt", "There is no prompt.", "Describe the image.");
  if (request.prompt.size() > kMostPromptBytes) {
    throw refusal("prompt",
                  fmt::format("The prompt is longer than {} KiB, far past the text encoder's {} tokens.",
                              kMostPromptBytes >> 10, kImagePromptTokens),
                  "Shorten it.");
  }
  if (request.size && request.aspect) {
    throw refusal("size", "A size leaves nothing for an aspect to decide.", "Give the one or the other.");
  }
  if (request.size) check_image_size(*request.size);
  if (request.aspect && std::clamp(request.aspect->value(), 0.25, 4.0) != request.aspect->value()) {
    throw refusal("aspect", "The aspect is out of range.", "Use one from 1:4 to 4:1.");
  }
  check_range("steps", request.steps, 1, kMostImageSteps);
  check_strength(request);
  if (request.quality && request.format == ImageFormat::png) {
    throw refusal("quality", "A PNG loses nothing, so it has no quality to set.", "Use jpeg or webp, or no quality.");
  }
  check_range("quality", request.quality, 1, 100);
  check_range<std::int64_t>("memory_limit", request.memory_limit, 1, std::int64_t{1} << 50, " bytes");
}

Size nearest_image_size(Size size) {
  if (!sides_in_range(size) || pixels_of(size) > kMostImagePixels) return size;
  const Size nearest{on_image_grid(size.width), on_image_grid(size.height)};
  return pixels_of(nearest) <= kMostImagePixels ? nearest : within_limits(size);
}

Size resolve_size(const ImageRequest& request, std::optional<Size> photo) {
  if (request.size) return *request.size;
  if (photo && !request.aspect) {
    return sides_in_range(*photo) && pixels_of(*photo) <= kMostImagePixels ? *photo : within_limits(*photo);
  }
  const double stretch = std::sqrt(request.aspect ? request.aspect->value() : 1);
  return {on_image_grid(kDefaultImageSide * stretch), on_image_grid(kDefaultImageSide / stretch)};
}

Size padded_size(Size size) {
  const auto up = [](int side) { return (side + kImageGrid - 1) / kImageGrid * kImageGrid; };
  return {up(size.width), up(size.height)};
}

// Rounded as in the model's reference. The product is a statement of its own, since a fused one would round otherwise.
int skipped_steps(const ImageRequest& request) {
  if (!request.image) return 0;
  const int steps = request.steps.value_or(kDefaultImageSteps);
  const double run = std::min(steps * request.strength.value_or(kDefaultImageStrength), 1.0 * steps);
  return static_cast<int>(steps - run);
}

}  // namespace kinevox
