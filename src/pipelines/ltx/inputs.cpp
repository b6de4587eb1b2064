#include "pipelines/ltx/inputs.h"

#include <numeric>

#include "media/photo.h"
#include "request/video_limits.h"

namespace kinevox::ltx {

Inputs open_inputs(const VideoRequest& request) {
  Inputs inputs;
  inputs.photos.reserve(request.images.size());
  for (const ConditioningImage& image : request.images) inputs.photos.push_back(read_photo(image.path));
  if (request.audio) inputs.recording = open_recording(*request.audio, "audio", 60.0 * kLongestSoundMinutes);
  if (request.control) inputs.control.emplace(request.control->video, "control");
  if (request.retake) inputs.clip.emplace(request.retake->clip, "clip");
  if (request.extension) inputs.clip.emplace(request.extension->clip, "clip");
  if (request.bridge) {
    const VideoFormat& first = inputs.clip.emplace(request.bridge->clip, "clip").format();
    inputs.next_clip = Footage(request.bridge->next_clip, "next_clip")
                           .conformed({first.width, first.height}, first.fps, Footage::Fit::contain);
  }
  return inputs;
}

std::vector<float> loudness_of(const Recording& recording, int frames, Fraction fps) {
  const int rate = recording.format.sample_rate;
  SoundReader reader(recording, 0, recording.format);
  std::vector<float> loudness(frames);
  for (int frame = 0; frame < frames; ++frame) {
    const std::vector<float> samples =
        reader.read(first_sample_of(frame + 1, fps, rate) - first_sample_of(frame, fps, rate));
    loudness[frame] = std::inner_product(samples.begin(), samples.end(), samples.begin(), 0.0F) / samples.size();
  }
  return loudness;
}

}  // namespace kinevox::ltx
