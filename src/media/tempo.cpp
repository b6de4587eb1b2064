#include "media/tempo.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "media/filter_graph.h"

namespace kinevox {
namespace {

// One atempo goes no lower than 0.5, and above 2 it skips samples instead of blending them.
std::string filters_for(double speed) {
  return speed >= 0.5 && speed <= 2 ? fmt::format("atempo={}", speed)
                                    : fmt::format("atempo={0},atempo={0}", std::sqrt(speed));
}

}  // namespace

class Tempo::Graph {
 public:
  Graph(double speed, int sample_rate)
      : sample_rate_(sample_rate),
        filters_(AVMEDIA_TYPE_AUDIO,
                 fmt::format("time_base=1/{0}:sample_rate={0}:sample_fmt=flt:channel_layout=mono", sample_rate),
                 filters_for(speed)) {}

  Frame frame_of(std::span<const float> samples) {
    Frame frame(allocated(av_frame_alloc()));
    av_channel_layout_default(&frame->ch_layout, 1);
    frame->format = AV_SAMPLE_FMT_FLT;
    frame->sample_rate = sample_rate_;
    frame->nb_samples = static_cast<int>(samples.size());
    frame->pts = position_;
    position_ += frame->nb_samples;
    check_av(av_frame_get_buffer(frame.get(), /*align=*/0), "allocate an audio frame");
    std::ranges::copy(samples, reinterpret_cast<float*>(frame->data[0]));
    return frame;
  }

  // A null frame ends the input.
  std::vector<float> filter(const AVFrame* input) {
    filters_.push(input);
    std::vector<float> samples;
    while (const Frame output = filters_.pull()) {
      const auto* first = reinterpret_cast<const float*>(output->data[0]);
      samples.insert(samples.end(), first, first + output->nb_samples);
    }
    return samples;
  }

 private:
  int sample_rate_;
  std::int64_t position_ = 0;
  FilterGraph filters_;
};

Tempo::Tempo(double speed, int sample_rate)
    : graph_(speed == 1 ? nullptr : std::make_unique<Graph>(speed, sample_rate)) {}

Tempo::~Tempo() = default;

std::vector<float> Tempo::push(std::span<const float> samples) {
  if (!graph_ || samples.empty()) return {samples.begin(), samples.end()};
  return graph_->filter(graph_->frame_of(samples).get());
}

std::vector<float> Tempo::finish() { return graph_ ? graph_->filter(nullptr) : std::vector<float>(); }

}  // namespace kinevox
