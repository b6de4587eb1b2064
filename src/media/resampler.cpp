#include "media/resampler.h"

#include "media/ffmpeg.h"

extern "C" {
#include <libavutil/opt.h>
#include <libswresample/swresample.h>
}

namespace kinevox {

Resampler::Resampler(int from_rate, int to_rate) {
  if (from_rate == to_rate) return;
  AVChannelLayout mono{};
  av_channel_layout_default(&mono, 1);
  SwrContext* context = nullptr;
  check_av(swr_alloc_set_opts2(&context, &mono, AV_SAMPLE_FMT_FLT, to_rate, &mono, AV_SAMPLE_FMT_FLT, from_rate,
                               /*log_offset=*/0, /*log_ctx=*/nullptr),
           "make a resampler");
  context_.reset(context, FreeWith<swr_free>{});
  // The default filter is so short that it lets the band just over the new limit fold back audibly.
  check_av(av_opt_set_int(context, "filter_size", 128, 0), "lengthen the resampler's filter");
  check_av(swr_init(context), "start a resampler");
}

void Resampler::push(std::span<const float> samples, std::vector<float>& out) {
  if (!context_) {
    out.insert(out.end(), samples.begin(), samples.end());
  } else if (!samples.empty()) {
    convert(samples.data(), static_cast<int>(samples.size()), out);
  }
}

void Resampler::finish(std::vector<float>& out) {
  if (context_) convert(nullptr, 0, out);
}

void Resampler::convert(const float* samples, int count, std::vector<float>& out) {
  const std::size_t start = out.size();
  const int room = check_av(swr_get_out_samples(context_.get(), count), "size the resampled audio");
  out.resize(start + room);
  auto* to = reinterpret_cast<std::uint8_t*>(out.data() + start);
  const auto* from = reinterpret_cast<const std::uint8_t*>(samples);
  const int made = swr_convert(context_.get(), &to, room, samples != nullptr ? &from : nullptr, count);
  out.resize(start + check_av(made, "resample"));
}

}  // namespace kinevox
