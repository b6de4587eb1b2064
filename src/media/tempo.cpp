#include "media/tempo.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/platform.h"
#include "media/ffmpeg.h"

extern "C" {
#include <libavfilter/avfilter.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}

namespace kinevox {
namespace {

void* find_in_avfilter(const char* name) {
  static void* const library =
      platform::open_library("avfilter", LIBAVFILTER_VERSION_MAJOR, reinterpret_cast<const void*>(&avutil_version));
  void* function = library != nullptr ? ::dlsym(library, name) : nullptr;
  if (function == nullptr) throw missing_from_ffmpeg("libavfilter");
  return function;
}

#define KINEVOX_AVFILTER(function) reinterpret_cast<decltype(&(function))>(find_in_avfilter(#function))

// One atempo goes no lower than 0.5, and above 2 it skips samples instead of blending them.
std::string filters_for(double speed) {
  return speed >= 0.5 && speed <= 2 ? fmt::format("atempo={}", speed)
                                    : fmt::format("atempo={0},atempo={0}", std::sqrt(speed));
}

}  // namespace

class Tempo::Graph {
 public:
  Graph(double speed, int sample_rate) : sample_rate_(sample_rate) {
    graph_->nb_threads = 1;
    const std::string description =
        fmt::format("abuffer@in=time_base=1/{0}:sample_rate={0}:sample_fmt=flt:channel_layout=mono,{1},abuffersink@out",
                    sample_rate, filters_for(speed));
    check_av(KINEVOX_AVFILTER(avfilter_graph_parse_ptr)(graph_.get(), description.c_str(), nullptr, nullptr, nullptr),
             "make the tempo filter");
    check_av(KINEVOX_AVFILTER(avfilter_graph_config)(graph_.get(), nullptr), "set up the tempo filter");
    in_ = KINEVOX_AVFILTER(avfilter_graph_get_filter)(graph_.get(), "abuffer@in");
    out_ = KINEVOX_AVFILTER(avfilter_graph_get_filter)(graph_.get(), "abuffersink@out");
  }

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
  std::vector<float> filter(AVFrame* input) {
    check_av(KINEVOX_AVFILTER(av_buffersrc_add_frame)(in_, input), "change the tempo");
    std::vector<float> samples;
    while (true) {
      const Frame output(allocated(av_frame_alloc()));
      const int result = KINEVOX_AVFILTER(av_buffersink_get_frame)(out_, output.get());
      if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return samples;
      check_av(result, "change the tempo");
      const auto* first = reinterpret_cast<const float*>(output->data[0]);
      samples.insert(samples.end(), first, first + output->nb_samples);
    }
  }

 private:
  struct Free {
    void operator()(AVFilterGraph* graph) const { KINEVOX_AVFILTER(avfilter_graph_free)(&graph); }
  };

  int sample_rate_;
  std::int64_t position_ = 0;
  std::unique_ptr<AVFilterGraph, Free> graph_{allocated(KINEVOX_AVFILTER(avfilter_graph_alloc)())};
  AVFilterContext* in_ = nullptr;
  AVFilterContext* out_ = nullptr;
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
