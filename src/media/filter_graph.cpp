#include "media/filter_graph.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "base/platform.h"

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

}  // namespace

FilterGraph::FilterGraph(AVMediaType type, const std::string& input, const std::string& filters)
    : graph_(allocated(KINEVOX_AVFILTER(avfilter_graph_alloc)())) {
  const bool sound = type == AVMEDIA_TYPE_AUDIO;
  if (sound) graph_->nb_threads = 1;
  const char* in = sound ? "abuffer@in" : "buffer@in";
  const char* out = sound ? "abuffersink@out" : "buffersink@out";
  const std::string description = fmt::format("{}={},{},{}", in, input, filters, out);
  const int parsed =
      KINEVOX_AVFILTER(avfilter_graph_parse_ptr)(graph_.get(), description.c_str(), nullptr, nullptr, nullptr);
  check_av(parsed, "make the filters " + filters);
  check_av(KINEVOX_AVFILTER(avfilter_graph_config)(graph_.get(), nullptr), "set up the filters " + filters);
  in_ = KINEVOX_AVFILTER(avfilter_graph_get_filter)(graph_.get(), in);
  out_ = KINEVOX_AVFILTER(avfilter_graph_get_filter)(graph_.get(), out);
}

std::string FilterGraph::input_like(const AVFrame& picture) {
  return fmt::format("video_size={}x{}:pix_fmt={}:time_base=1/1:pixel_aspect=1/1", picture.width, picture.height,
                     picture.format);
}

void FilterGraph::push(const AVFrame* frame) {
  check_av(KINEVOX_AVFILTER(av_buffersrc_write_frame)(in_, frame), "filter a frame");
}

Frame FilterGraph::pull() {
  Frame frame(allocated(av_frame_alloc()));
  const int result = KINEVOX_AVFILTER(av_buffersink_get_frame)(out_, frame.get());
  if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return nullptr;
  check_av(result, "filter a frame");
  return frame;
}

void FilterGraph::Free::operator()(AVFilterGraph* graph) const { KINEVOX_AVFILTER(avfilter_graph_free)(&graph); }

}  // namespace kinevox
