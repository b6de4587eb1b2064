#include "media/resampler.h"

#include "media/ffmpeg.h"

extern "C" {
#include <libavutil/opt.h>
#include <libswresample/swresample.h>
}

namespace kinevox {
namespace {

AVChannelLayout layout_of(const SoundFormat& format) {
  AVChannelLayout layout{};
  if (format.channels <= 2 || av_channel_layout_from_mask(&layout, format.speakers) < 0) {
    av_channel_layout_default(&layout, format.channels);
  }
  return layout;
}

// FFmpeg would keep the power between mono and stereo, where players keep the level. For channels that are for no known
// speakers it has no mix at all, and their mean stands in.
void set_even_mix(SwrContext& context, int from_channels, int to_channels) {
  const std::vector<double> matrix(static_cast<std::size_t>(from_channels) * to_channels, 1.0 / from_channels);
  check_av(swr_set_matrix(&context, matrix.data(), from_channels), "mix channels");
}

}  // namespace

Resampler::Resampler(const SoundFormat& from, const SoundFormat& to)
    : from_channels_(from.channels), to_channels_(to.channels) {
  AVChannelLayout from_layout = layout_of(from);
  AVChannelLayout to_layout = layout_of(to);
  if (from.sample_rate == to.sample_rate && av_channel_layout_compare(&from_layout, &to_layout) == 0) return;
  SwrContext* context = nullptr;
  check_av(swr_alloc_set_opts2(&context, &to_layout, AV_SAMPLE_FMT_FLT, to.sample_rate, &from_layout, AV_SAMPLE_FMT_FLT,
                               from.sample_rate, /*log_offset=*/0, /*log_ctx=*/nullptr),
           "make a resampler");
  context_.reset(context, FreeWith<swr_free>{});
  // The default filter is so short that it lets the band just over the new limit fold back audibly.
  check_av(av_opt_set_int(context, "filter_size", 128, 0), "lengthen the resampler's filter");
  const bool mono_and_stereo = from.channels + to.channels == 3;
  if (!mono_and_stereo && swr_init(context) >= 0) return;
  set_even_mix(*context, from.channels, to.channels);
  check_av(swr_init(context), "start a resampler");
}

void Resampler::push(std::span<const float> samples, std::vector<float>& out) {
  if (!context_) {
    out.insert(out.end(), samples.begin(), samples.end());
  } else if (!samples.empty()) {
    convert(samples.data(), static_cast<int>(samples.size() / from_channels_), out);
  }
}

void Resampler::finish(std::vector<float>& out) {
  if (context_) convert(nullptr, 0, out);
}

void Resampler::convert(const float* samples, int count, std::vector<float>& out) {
  const std::size_t start = out.size();
  const int room = check_av(swr_get_out_samples(context_.get(), count), "size the resampled audio");
  out.resize(start + static_cast<std::size_t>(room) * to_channels_);
  auto* to = reinterpret_cast<std::uint8_t*>(out.data() + start);
  const auto* from = reinterpret_cast<const std::uint8_t*>(samples);
  const int made = swr_convert(context_.get(), &to, room, samples != nullptr ? &from : nullptr, count);
  out.resize(start + static_cast<std::size_t>(check_av(made, "resample")) * to_channels_);
}

}  // namespace kinevox
