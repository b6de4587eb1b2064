// What bounds every request for video.
#pragma once

#include <array>

#include "request/video.h"

namespace kinevox {

inline constexpr int kMostFrames = 2001;  // That the model makes at once,
inline constexpr double kLongestSeconds = 60;
inline constexpr int kHighestFps = 60;
inline constexpr double kDefaultSeconds = 5;     // Of a clip or an extension,
inline constexpr double kDefaultGapSeconds = 2;  // and of a bridge.
inline constexpr int kLongestSoundMinutes = 60;
inline constexpr int kDefaultSteps = 30;  // Of a guided model.

inline constexpr int kSizeGrid = 64;  // The autoencoder's 32 pixels, at the first stage's half size.
inline constexpr int kLongestSide = 4096;

struct Resolution {
  int name;
  Size wide;  // At 16:9, as near as the grid allows.
};
inline constexpr std::array<Resolution, 3> kResolutions = {
    {{540, {896, 512}}, {720, {1280, 704}}, {1080, {1920, 1088}}}};

inline constexpr int kTextLayers = 48;  // Gemma's.

}  // namespace kinevox
