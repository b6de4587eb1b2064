// What a request for an image may ask, and what its unset options come to.
#pragma once

#include <cstdint>
#include <optional>

#include "request/image.h"

namespace kinevox {

inline constexpr int kImageGrid = 16;  // The autoencoder's 8 pixels, in patches of two.
inline constexpr int kLongestImageSide = 4096;
inline constexpr std::int64_t kMostImagePixels = 2048 * 2048;
inline constexpr int kMostImageSteps = 100;
inline constexpr int kImagePromptTokens = 512;

inline constexpr int kDefaultImageSide = 1024;
inline constexpr int kDefaultImageSteps = 8;
inline constexpr double kDefaultImageStrength = 0.6;

// Checks all that depends on no file and no model, and throws an invalid_request that names the field at fault.
void validate(const ImageRequest& request);

// The nearest size that Z-Image makes. One that is out of range stays, for validate() to refuse.
Size nearest_image_size(Size size);

// Of the result. `photo` is the upright size of the request's image, which is kept, on the grid or off it, unless it
// has too many pixels or the request names another.
Size resolve_size(const ImageRequest& request, std::optional<Size> photo);

// What the model works on: the sides rounded up to the grid.
Size padded_size(Size size);

// How many of the schedule's first steps an image to start from stands in for.
int skipped_steps(const ImageRequest& request);

}  // namespace kinevox
