// A clip's AAC track, encoded as its frames advance. For use inside this folder only.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "media/muxer.h"
#include "media/sound_reader.h"

namespace kinevox {

class SoundTrack {
 public:
  SoundTrack(Muxer& muxer, const SoundFormat& format, int bit_rate_per_channel);

  void add(std::vector<float> samples);
  void add(SoundReader reader, std::int64_t count);

  // Encodes what has been added, as far as `seconds` at most.
  void advance(double seconds);

  // Ends it at `seconds`, cut or filled out with silence.
  void finish(double seconds);

  std::int64_t packets_in(double seconds) const;

 private:
  struct Stretch {
    std::int64_t left = 0;
    std::vector<float> samples;  // All of them, unless they come from the reader.
    std::optional<SoundReader> reader;
  };

  std::vector<float> take(std::int64_t count);
  void send(int count);

  Muxer& muxer_;
  SoundFormat format_;
  CodecContext encoder_;
  int stream_;
  std::deque<Stretch> stretches_;
  std::int64_t added_ = 0;
  std::int64_t sent_ = 0;
};

}  // namespace kinevox
