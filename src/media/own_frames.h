// For use inside this folder only.
#pragma once

#include <optional>
#include <string>

#include "media/filter_graph.h"
#include "media/footage_index.h"

namespace kinevox {

// Footage's own frames as they are stored, but not interlaced.
class OwnFrames {
 public:
  explicit OwnFrames(const FootageIndex& index) : index_(index) {}

  // One of the timeline's own frames, and never an earlier one than last time. The first call seeks. The frame's `pts`
  // is its place among the file's, and it lasts until the next call.
  const AVFrame& at(int frame);

 private:
  void open_at(int place);
  bool open_at(const FrameStamps::Key& key, bool seek);
  Frame decode();
  Frame next();

  const FootageIndex& index_;
  std::optional<Demuxer> demuxer_;
  std::optional<Decoder> decoder_;
  int decoded_place_ = -1;
  std::optional<FilterGraph> deinterlacer_;
  std::string deinterlacer_input_;
  bool ended_ = false;
  Frame current_, ahead_;
};

}  // namespace kinevox
