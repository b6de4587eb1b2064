#include "media/canny.h"
#include "media/glimpse.h"
#include "pipelines/ltx/depth.h"
#include "worker/orders.h"
#include "worker/turns.h"

namespace kinevox {

MediaInfo describe(const DescribeMediaOrder& order, Errand& errand) {
  const Vitals::Effort effort(errand.vitals());
  return describe_media(order.file, order.waveform, [&] { errand.post([&] { effort.advance(); }); });
}

Still still(const StillOrder& order, Errand& errand) {
  const auto draw_depth = [&](const Picture& frame) {
    Picture depth;
    take_device_turn(errand, kHost,
                     [&](const VideoEvents&) { depth = ltx::DepthPainter(order.depth_model, kHost)(frame); });
    return depth;
  };
  std::function<Picture(const Picture&)> draw;
  if (order.drawn_as == Control::Type::canny) draw = canny;
  if (order.drawn_as == Control::Type::depth) draw = draw_depth;
  return {still_of(order.file, order.seconds, order.longest_side, draw)};
}

}  // namespace kinevox
