#include "pipelines/ltx/pipeline.h"
#include "tensor/engine.h"
#include "tensor/memory.h"
#include "worker/orders.h"

namespace kinevox {

PlannedVideo plan(const PlanVideoOrder& order, Errand& errand) {
  if (order.capacity) {
    const Vitals::Effort effort(errand.vitals());
    return ltx::plan_request(order);
  }
  PlannedVideo planned;
  errand.compute([&] { planned = ltx::plan_request(order); });
  return planned;
}

VideoResult make_video(const VideoOrder& order, int output, Errand& errand) {
  const auto send = [&](const Reply& reply) { errand.post([&errand, reply] { errand.send(reply); }); };
  VideoResult result;
  errand.compute([&] {
    static ltx::WarmTransformer warm;  // Only the compute thread comes here.
    const Device device = order.request.device.value_or(kHost);
    open_device(device);
    errand.vitals().watch(device);
    reset_peak_memory(device);
    // What else a clip took serves nothing more, and another program may be waiting for the device.
    try {
      result = ltx::make_video(
          order, output, {.progress = send, .warning = [&](const std::string& text) { send(Warning{text}); }}, warm);
    } catch (const Error&) {
      release_memory(device);
      throw;
    }
    release_memory(device);
  });
  return result;
}

}  // namespace kinevox
