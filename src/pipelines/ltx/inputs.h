// A request's photos, sound and footage. Only the photos are decoded here: the rest is read as it is needed.
#pragma once

#include <optional>
#include <vector>

#include "media/footage.h"
#include "media/picture.h"
#include "media/sound_reader.h"
#include "request/video.h"

namespace kinevox::ltx {

struct Inputs {
  std::vector<Picture> photos;
  std::optional<Recording> recording;
  std::optional<Footage> control;
  std::optional<Footage> clip;
  std::optional<Footage> next_clip;  // At the first one's size and rate.
};

Inputs open_inputs(const VideoRequest& request);

// The mean square of the samples in each of the first `frames`.
std::vector<float> loudness_of(const Recording& recording, int frames, Fraction fps);

}  // namespace kinevox::ltx
