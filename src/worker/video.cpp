#include "pipelines/ltx/pipeline.h"
#include "tensor/engine.h"
#include "tensor/memory.h"
#include "worker/orders.h"

namespace kinevox {

PlannedVideo plan(const PlanVideoOrder& order, Errand& errand) {
  if (order.capacity) {
    const Vitals::Effort effort(errand.vitals());
    return ltx::plan_request(order.request, order.model, order.capacity);
  }
  PlannedVideo planned;
  errand.compute([&] { planned = ltx::plan_request(order.request, order.model); });
  return planned;
}

VideoResult make_video(const VideoOrder& order, int output, Errand& errand) {
  const auto send = [&](const Reply& reply) { errand.post([&errand, reply] { errand.send(reply); }); };
  VideoResult result;
  errand.compute([&] {
    const Device device = order.request.device ? *order.request.device : best_device();
    open_device(device);
    errand.vitals().watch(device);
    reset_peak_memory(device);
    // Nothing of a clip serves the next, and another program may be waiting for the device.
    try {
      result = ltx::make_video(order.request, order.model, output, order.output_name,
                               {.progress = send, .warning = [&](const std::string& text) { send(Warning{text}); }});
    } catch (const Error&) {
      release_memory(device);
      throw;
    }
    release_memory(device);
  });
  return result;
}

}  // namespace kinevox
