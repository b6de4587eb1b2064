// For use inside this folder only.
#pragma once

#include <optional>
#include <vector>

#include "media/demuxer.h"
#include "media/sound.h"

namespace kinevox {

struct DecodedSound {
  std::vector<float> samples;  // [some, channels], all finite.
  SoundFormat format;
  std::optional<double> time;  // In seconds, on the file's clock.

  double duration() const { return static_cast<double>(samples.size()) / format.channels / format.sample_rate; }
};

class SoundDecoder {
 public:
  // Refuses a file that has no sound.
  explicit SoundDecoder(Demuxer& demuxer);
  SoundDecoder(Demuxer& demuxer, int stream);

  // Nothing at the end.
  std::optional<DecodedSound> next();

 private:
  Demuxer& demuxer_;
  Decoder decoder_;
  AVRational time_base_;
};

Error holds_no_sound(const Demuxer& demuxer);
Error longer_than(const Demuxer& demuxer, double max_seconds);

}  // namespace kinevox
