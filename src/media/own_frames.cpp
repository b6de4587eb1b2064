#include "media/own_frames.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace kinevox {
namespace {

// A packet may make no frame: VP8 hides some, and H.264 may give each field its own. Then the frame before stays.
constexpr int kMostFramesMissing = 8;

}  // namespace

const AVFrame& OwnFrames::at(int frame) {
  const int place = std::clamp<int>(frame - index_.timeline.lead, 0, index_.stamps.frames.size() - 1);
  if (!decoder_) open_at(place);
  while (!current_ || current_->pts < place) {
    if (!ahead_) ahead_ = next();
    if (!ahead_) break;
    if (current_ && ahead_->pts > place) break;
    current_ = std::move(ahead_);
  }
  if (!current_ || place - current_->pts > kMostFramesMissing) {
    throw demuxer_->refusal(fmt::format("is damaged near {:.1f} seconds", index_.timeline.times[frame]),
                            "Copy or export the clip again.");
  }
  return *current_;
}

void OwnFrames::open_at(int place) {
  const std::vector<FrameStamps::Key>& keys = index_.stamps.keys;
  if (keys.empty()) {
    demuxer_.emplace(index_.path, index_.field, Demuxer::Kind::clip);
    decoder_.emplace(*demuxer_, index_.picture_stream);
    return;
  }
  const auto key = std::ranges::upper_bound(keys, index_.stamps.frames[place], {}, &FrameStamps::Key::shown) - 1;
  const bool found = (key != keys.begin() && open_at(*key, /*seek=*/true)) || open_at(*key, /*seek=*/false);
  if (!found) throw demuxer_->refusal("changed while it was being read", "Try again once it is whole.");
}

// Containers seek by different times and some land late, so a seek only shortens the walk to the key frame.
bool OwnFrames::open_at(const FrameStamps::Key& key, bool seek) {
  demuxer_.emplace(index_.path, index_.field, Demuxer::Kind::clip);
  demuxer_->keep_only(index_.picture_stream);
  if (seek && !demuxer_->seek(index_.picture_stream, key.decoded - 1)) return false;
  while (Packet packet = demuxer_->next()) {
    if (packet->pts == key.shown && (packet->flags & AV_PKT_FLAG_KEY) != 0) {
      decoder_.emplace(*demuxer_, index_.picture_stream).begin_with(std::move(packet));
      return true;
    }
    if (seek && packet->dts != AV_NOPTS_VALUE && packet->dts > key.shown) break;
  }
  return false;
}

Frame OwnFrames::decode() {
  const std::vector<std::int64_t>& stamps = index_.stamps.frames;
  while (Frame frame = decoder_->next()) {
    if (index_.stamps.keys.empty() || frame->pts == AV_NOPTS_VALUE) {
      ++decoded_place_;
    } else if (frame->pts >= stamps.front()) {
      decoded_place_ = static_cast<int>(std::ranges::upper_bound(stamps, frame->pts) - stamps.begin()) - 1;
    } else {
      continue;
    }
    frame->pts = decoded_place_;
    return frame;
  }
  return nullptr;
}

Frame OwnFrames::next() {
  while (true) {
    if (Frame frame = deinterlacer_ ? deinterlacer_->pull() : nullptr) {
      frame->pts /= 2;  // The filter counts fields.
      return frame;
    }
    if (ended_) return nullptr;
    Frame frame = decode();
    ended_ = !frame;
    if (!index_.interlaced) return frame;
    if (frame && FilterGraph::input_like(*frame) != deinterlacer_input_) {
      deinterlacer_input_ = FilterGraph::input_like(*frame);
      deinterlacer_.emplace(AVMEDIA_TYPE_VIDEO, deinterlacer_input_, "bwdif=mode=send_frame:deint=interlaced");
    }
    if (deinterlacer_) deinterlacer_->push(frame.get());
  }
}

}  // namespace kinevox
