// A chain of FFmpeg's filters. For use inside this folder only.
#pragma once

#include <memory>
#include <string>

#include "media/ffmpeg.h"

struct AVFilterContext;
struct AVFilterGraph;

namespace kinevox {

class FilterGraph {
 public:
  // `input` is the options of FFmpeg's `buffer` or `abuffer`, and `filters` is as for its program's -vf or -af.
  FilterGraph(AVMediaType type, const std::string& input, const std::string& filters);

  // The `input` for pictures like this one, whose times are counts of frames.
  static std::string input_like(const AVFrame& picture);

  // A null frame ends the input.
  void push(const AVFrame* frame);

  // Null if the filters need more input, or have ended.
  Frame pull();

 private:
  struct Free {
    void operator()(AVFilterGraph* graph) const;
  };

  std::unique_ptr<AVFilterGraph, Free> graph_;
  AVFilterContext* in_ = nullptr;
  AVFilterContext* out_ = nullptr;
};

}  // namespace kinevox
