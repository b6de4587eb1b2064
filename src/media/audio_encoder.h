// Mono samples to an audio file or stream. The same samples give the same bytes, however they are divided among calls.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "request/audio_format.h"

namespace kinevox {

// What a player shows. A format that has no place for it, as most_chapters() tells, goes without.
struct AudioTags {
  struct Chapter {
    std::string title;
    double start = 0;  // Seconds.
    double end = 0;
  };

  std::string title;
  std::string author;
  std::vector<Chapter> chapters;
};

// 0 for a format that has no tags.
std::size_t most_chapters(AudioFormat format);

struct EncoderOptions {
  std::optional<int> sample_rate;  // Of the output, if that is not to be the input's.
  double speed = 1;                // Of the tempo, from 0.25 to 4.
  std::stop_token stop;            // Ends a wait for a slow reader, as `cancelled`.
  AudioTags tags;
};

class AudioEncoder {
 public:
  // Writes to `fd`, which stays the caller's and which errors call `name`. Nothing is written before the first samples.
  // A regular file gets its true length in its header, as RF64 if it is a WAV of over 4 GiB. Anything else, such as a
  // pipe, gets each packet as soon as it is made, and MP4 in fragments.
  AudioEncoder(int fd, std::string name, AudioFormat format, int sample_rate, const EncoderOptions& options = {});
  ~AudioEncoder();

  // The rate of the output. It differs from the one given if the format lacks that: Opus is always 48 kHz.
  int sample_rate() const;

  // Seconds of sound encoded so far.
  double duration() const;

  // Samples from -1 to 1. Those beyond are clipped.
  void write(std::span<const float> samples);

  // Writes what is held back and completes the header. The output is not whole without this.
  void finish();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kinevox
