#include "media/audio_decoder.h"

#include <numeric>
#include <optional>

#include "media/resampler.h"
#include "media/sound_decoder.h"

namespace kinevox {
namespace {

// FFmpeg's own downmix weights the channels, and drops the one for bass.
std::vector<float> mean_of_channels(const DecodedSound& sound) {
  const int channels = sound.format.channels;
  std::vector<float> mono;
  for (auto sample = sound.samples.begin(); sample != sound.samples.end(); sample += channels) {
    mono.push_back(static_cast<float>(std::accumulate(sample, sample + channels, 0.0) / channels));
  }
  return mono;
}

}  // namespace

std::vector<float> decode_audio(const std::filesystem::path& path, const AudioWanted& wanted) {
  Demuxer demuxer(path, wanted.field, Demuxer::Kind::recording);
  SoundDecoder decoder(demuxer);
  std::vector<float> samples;
  std::optional<Resampler> resampler;
  int rate = 0;
  while (const std::optional<DecodedSound> sound = decoder.next()) {
    if (sound->format.sample_rate != rate) {  // Joined files may change rate part way.
      if (resampler) resampler->finish(samples);
      rate = sound->format.sample_rate;
      resampler.emplace(rate, wanted.sample_rate);
    }
    resampler->push(mean_of_channels(*sound), samples);
    if (samples.size() > static_cast<std::size_t>(wanted.max_seconds) * wanted.sample_rate) {
      throw longer_than(demuxer, wanted.max_seconds);
    }
  }
  if (resampler) resampler->finish(samples);
  if (samples.empty()) throw holds_no_sound(demuxer);
  return samples;
}

}  // namespace kinevox
