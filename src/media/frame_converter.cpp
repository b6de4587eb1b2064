#include "media/frame_converter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "media/footage_index.h"

extern "C" {
#include <libavutil/pixdesc.h>
}

namespace kinevox {
namespace {

const AVPixFmtDescriptor& describe(int format) { return *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(format)); }

bool is_yuv(int format) {
  return describe(format).nb_components >= 3 && (describe(format).flags & AV_PIX_FMT_FLAG_RGB) == 0;
}

bool is_full_range(const AVFrame& frame) {
  if (frame.color_range != AVCOL_RANGE_UNSPECIFIED) return frame.color_range == AVCOL_RANGE_JPEG;
  return !is_yuv(frame.format) || std::string_view(describe(frame.format).name).starts_with("yuvj");
}

// By the scale filter's names. Players take an untagged clip for BT.601 if it is no larger than standard definition.
std::string_view matrix_of(const AVFrame& frame) {
  switch (frame.colorspace) {
    case AVCOL_SPC_BT709:
      return "bt709";
    case AVCOL_SPC_BT470BG:
    case AVCOL_SPC_SMPTE170M:
      return "bt601";
    case AVCOL_SPC_FCC:
      return "fcc";
    case AVCOL_SPC_SMPTE240M:
      return "smpte240m";
    case AVCOL_SPC_BT2020_NCL:
    case AVCOL_SPC_BT2020_CL:
      return "bt2020";
    default:
      if (frame.color_primaries == AVCOL_PRI_BT2020) return "bt2020";
      return frame.width >= 1280 || frame.height > 576 ? "bt709" : "bt601";
  }
}

std::string scale_filter(const AVFrame& frame, Size size, AVPixelFormat format) {
  std::string filter = fmt::format("scale=w={}:h={}:flags=bicubic+accurate_rnd+full_chroma_int+full_chroma_inp",
                                   size.width, size.height);
  if ((describe(frame.format).flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) == 0) {
    filter += fmt::format(":in_color_matrix={}:in_range={}", matrix_of(frame), is_full_range(frame) ? "pc" : "tv");
  }
  if (is_yuv(format)) filter += ":out_color_matrix=bt709:out_range=tv";
  return fmt::format("{},format={}", filter, describe(format).name);
}

}  // namespace

Size FrameConverter::scaled_size(const AVFrame& frame) const {
  const Size shown = footage_.index().shown_size(frame);
  const double across = static_cast<double>(footage_.format().width) / shown.width;
  const double down = static_cast<double>(footage_.format().height) / shown.height;
  const double scale = footage_.fit() == Footage::Fit::cover ? std::max(across, down) : std::min(across, down);
  const auto side = [](int whole, double share) {  // What is cut or added is even, as 4:2:0 needs.
    return std::max(2 - whole % 2, whole + 2 * static_cast<int>(std::lround(whole * (share - 1) / 2)));
  };
  return {side(size_.width, scale / across), side(size_.height, scale / down)};
}

Frame FrameConverter::filter(const AVFrame& frame, AVPixelFormat format) {
  const Turn& turn = footage_.index().turn;
  const Size scaled = scaled_size(frame);
  std::string filters = scale_filter(frame, turn.transpose ? Size{scaled.height, scaled.width} : scaled, format);
  if (turn.transpose) filters += ",transpose=cclock_flip";
  if (turn.flip_across) filters += ",hflip";
  if (turn.flip_down) filters += ",vflip";
  if (scaled.width > size_.width || scaled.height > size_.height) {
    filters += fmt::format(",crop={}:{}", size_.width, size_.height);
  } else if (scaled != size_) {
    filters += fmt::format(",pad={}:{}:(ow-iw)/2:(oh-ih)/2", size_.width, size_.height);
  }
  if (const std::string input = FilterGraph::input_like(frame); input + filters != description_) {
    graph_.emplace(AVMEDIA_TYPE_VIDEO, input, fmt::format("{},format={}", filters, describe(format).name));
    description_ = input + filters;
    tone_map_.reset();
  }
  graph_->push(&frame);
  return Frame(allocated(graph_->pull().release()));
}

std::vector<std::uint8_t> FrameConverter::to_rgb(const AVFrame& frame) {
  if (!ToneMap::is_needed_for(frame)) return from_rgb_frame(*filter(frame, AV_PIX_FMT_RGB24));
  const Frame deep = filter(frame, AV_PIX_FMT_RGB48);
  if (!tone_map_) tone_map_.emplace(frame);
  return (*tone_map_)(*deep);
}

Frame FrameConverter::to_yuv(const AVFrame& frame) {
  if (!is_yuv(frame.format) || matrix_of(frame) != "bt709" || ToneMap::is_needed_for(frame)) {
    if (!colours_) colours_.emplace(size_, SWS_CS_ITU709);
    return colours_->to_yuv(to_rgb(frame).data(), 3 * size_.width);
  }
  // A new frame, since x264 would obey the old one's type and repeat its side data.
  const Frame filtered = filter(frame, yuv_format_for(size_));
  Frame plain = make_video_frame(size_, yuv_format_for(size_));
  check_av(av_frame_copy(plain.get(), filtered.get()), "copy a frame");
  return plain;
}

}  // namespace kinevox
