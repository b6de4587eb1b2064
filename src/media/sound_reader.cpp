#include "media/sound_reader.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>

#include "media/footage_index.h"
#include "media/resampler.h"
#include "media/sound_decoder.h"

namespace kinevox {
namespace {

// In seconds. Times that stray less from the count of samples are a recorder's jitter, and to follow them would click.
constexpr double kJitter = 0.02;
constexpr double kRunUp = 0.5;  // A decoder needs some packets before it gives the true sound.

// A picture that cannot be read gives the sound nothing to keep to.
std::optional<double> origin_of(const std::filesystem::path& path, const Demuxer& demuxer) {
  try {
    return demuxer.picture_stream() ? std::optional(Footage(path, "").index().timeline.origin) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Recording open_recording(const std::filesystem::path& path, std::string field, double max_seconds) {
  require_plain_file(path, field);
  Demuxer demuxer(path, field, Demuxer::Kind::recording);
  SoundDecoder decoder(demuxer);
  Recording recording{.path = path, .field = std::move(field), .origin = origin_of(path, demuxer)};
  SoundFormat format;
  double earlier = 0;  // At other rates. Samples are counted, so that a whole number of seconds is exactly that.
  std::int64_t samples = 0;
  while (const std::optional<DecodedSound> sound = decoder.next()) {
    if (recording.duration == 0) recording.format = nearest_clip_sound(sound->format);
    if (std::exchange(format, sound->format).sample_rate != format.sample_rate) {
      earlier = recording.duration;
      samples = 0;
    }
    if (recording.origin && sound->time && std::abs(*sound->time - *recording.origin - recording.duration) > kJitter) {
      earlier = *sound->time - *recording.origin;
      samples = 0;
    }
    samples += std::ssize(sound->samples) / format.channels;
    recording.duration = earlier + static_cast<double>(samples) / format.sample_rate;
    if (recording.duration > max_seconds) throw longer_than(demuxer, max_seconds);
  }
  if (recording.duration <= 0) throw holds_no_sound(demuxer);
  return recording;
}

class SoundReader::Impl {
 public:
  Impl(const Footage& footage, std::int64_t first, const SoundFormat& format) : format_(format), position_(first) {
    const FootageIndex& index = footage.index();
    if (!index.sound) return;
    origin_ = index.timeline.origin;
    const double seconds = static_cast<double>(first) / format.sample_rate;
    // A seek may land late. The last try is from the start.
    for (const double run_up : {kRunUp, 30.0, HUGE_VAL}) {
      decoder_.reset();
      demuxer_.emplace(index.path, index.field, Demuxer::Kind::clip);
      const bool seeks = seconds > run_up;
      if (seeks && !demuxer_->seek(index.picture_stream,
                                   std::llround((*origin_ + seconds - run_up) / av_q2d(index.time_base)))) {
        continue;
      }
      const std::optional<DecodedSound> sound = decoder_.emplace(*demuxer_, index.sound_stream).next();
      const bool in_time = sound && sound->time && *sound->time - *origin_ < seconds - kRunUp / 2;
      if (seeks && !in_time) continue;
      take(sound);
      return;
    }
  }

  Impl(const Recording& recording, std::int64_t first, const SoundFormat& format)
      : format_(format), position_(first), origin_(recording.origin) {
    decoder_.emplace(demuxer_.emplace(recording.path, recording.field, Demuxer::Kind::recording));
  }

  std::vector<float> read(std::int64_t count) {
    const int channels = format_.channels;
    const std::int64_t end = position_ + count;
    std::vector<float> samples(count * channels);
    while (!pieces_.empty() || decoder_) {
      if (pieces_.empty()) {
        take(decoder_->next());
        continue;
      }
      const Piece& piece = pieces_.front();
      const std::int64_t piece_end = piece.first + std::ssize(piece.samples) / channels;
      if (const std::int64_t from = std::max(piece.first, position_), to = std::min(piece_end, end); from < to) {
        std::copy_n(&piece.samples[(from - piece.first) * channels], (to - from) * channels,
                    &samples[(from - position_) * channels]);
      }
      if (piece_end > end) break;
      pieces_.pop_front();
    }
    position_ = end;
    return samples;
  }

 private:
  struct Piece {
    std::int64_t first = 0;
    std::vector<float> samples;
  };

  // Sound is converted in runs, which end at a gap, an overlap or a change of format.
  void take(const std::optional<DecodedSound>& sound) {
    const bool timed = sound && sound->time && origin_;
    const bool jumps = timed && (!resampler_ || std::abs(*sound->time - *origin_ - run_end_) > kJitter);
    std::vector<float> converted;
    if (resampler_ && (!sound || jumps || sound->format != run_format_)) {
      resampler_->finish(converted);
      resampler_.reset();
      add_piece(std::exchange(converted, {}));
    }
    if (!sound) {
      decoder_.reset();
      return;
    }
    if (!resampler_) {
      if (jumps) run_end_ = *sound->time - *origin_;
      next_piece_ = std::llround(run_end_ * format_.sample_rate);
      run_format_ = sound->format;
      resampler_.emplace(run_format_, format_);
    }
    resampler_->push(sound->samples, converted);
    add_piece(std::move(converted));
    run_end_ += sound->duration();
  }

  void add_piece(std::vector<float> samples) {
    const std::int64_t first = std::exchange(next_piece_, next_piece_ + std::ssize(samples) / format_.channels);
    pieces_.push_back({first, std::move(samples)});
  }

  SoundFormat format_;
  std::int64_t position_;
  std::optional<double> origin_;  // Absent for a recording with no picture, whose times are not heeded.
  std::optional<Demuxer> demuxer_;
  std::optional<SoundDecoder> decoder_;  // Absent once it has ended.

  SoundFormat run_format_;
  std::optional<Resampler> resampler_;
  double run_end_ = 0;
  std::int64_t next_piece_ = 0;
  std::deque<Piece> pieces_;
};

SoundReader::SoundReader(const Footage& footage, std::int64_t first, const SoundFormat& format)
    : impl_(std::make_unique<Impl>(footage, first, format)) {}

SoundReader::SoundReader(const Recording& recording, std::int64_t first, const SoundFormat& format)
    : impl_(std::make_unique<Impl>(recording, first, format)) {}

SoundReader::SoundReader(SoundReader&&) noexcept = default;
SoundReader::~SoundReader() = default;

std::vector<float> SoundReader::read(std::int64_t count) { return impl_->read(count); }

}  // namespace kinevox
