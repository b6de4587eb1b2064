#include "worker/turns.h"

#include "tensor/engine.h"
#include "tensor/memory.h"

namespace kinevox {

void take_planning_turn(Errand& errand, bool measures, const std::function<void()>& work) {
  if (measures) {
    errand.compute(work);
    return;
  }
  const Vitals::Effort effort(errand.vitals());
  work();
}

void take_device_turn(Errand& errand, Device device, const std::function<void(VideoEvents events)>& work) {
  const auto send = [&](const Reply& reply) { errand.post([&errand, reply] { errand.send(reply); }); };
  errand.compute([&] {
    open_device(device);
    errand.vitals().watch(device);
    reset_peak_memory(device);
    // What else the work took serves nothing more, and another program may be waiting for the device.
    try {
      work({.progress = send,
            .warning = [&](const std::string& text) { send(Warning{text}); },
            .preview = [&](const std::string& jpeg) { send(Still{jpeg}); }});
    } catch (const Error&) {
      release_memory(device);
      throw;
    }
    release_memory(device);
  });
}

}  // namespace kinevox
