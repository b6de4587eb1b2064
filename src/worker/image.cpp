#include "pipelines/z_image/pipeline.h"
#include "worker/orders.h"
#include "worker/turns.h"

namespace kinevox {

PlannedImage plan(const PlanImageOrder& order, Errand& errand) {
  PlannedImage planned;
  take_planning_turn(errand, /*measures=*/!order.capacity, [&] { planned = z_image::plan_request(order); });
  return planned;
}

ImageResult make_image(const ImageOrder& order, int output, Errand& errand) {
  ImageResult result;
  take_device_turn(errand, order.request.device.value_or(kHost), [&](const VideoEvents& events) {
    static z_image::WarmModel warm;  // Only the compute thread comes here.
    result = z_image::write_image(order, output, events, warm);
  });
  return result;
}

}  // namespace kinevox
