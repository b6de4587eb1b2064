// Photos, footage and sound as the model takes them, for one window.
#pragma once

#include "media/footage.h"
#include "media/picture.h"
#include "media/sound_reader.h"
#include "models/ltx/clip_job.h"
#include "pipelines/ltx/adapters.h"
#include "request/video_window.h"

namespace kinevox::ltx {

// What the model hears.
inline constexpr SoundFormat kHeardFormat = {.sample_rate = 16000};

// `frame` is the window's own.
ClipImage image_for(const Picture& photo, const Canvas& canvas, LtxVersion version, int frame, double strength = 1);

// The frames of `footage` from `first` on.
FrameSource frames_for(const Footage& footage, int first, const Canvas& canvas);

// The sound that goes with one window after another, which may overlap. It is decoded once.
class WindowSounds {
 public:
  // `source` is Footage or a Recording, and `first` the first window's frame.
  WindowSounds(const auto& source, int first, Fraction fps)
      : fps_(fps),
        held_from_(first_sample_of(first, fps, kHeardFormat.sample_rate)),
        reader_(source, held_from_, kHeardFormat) {}

  // `first` is within the window before.
  Tensor read(int first, int frames);

 private:
  Fraction fps_;
  std::int64_t held_from_;
  SoundReader reader_;
  std::vector<float> held_;
};

// Nothing if the control video has ended before the window. `footage` has the result's size and rate.
std::optional<ClipControl> control_for(const Control& control, const Footage& footage, const VideoWindow& window,
                                       const Canvas& canvas, const Adapters& adapters,
                                       const std::filesystem::path& depth_model, Device device);

}  // namespace kinevox::ltx
