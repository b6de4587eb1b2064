// The turns on the compute thread that clips and images take.
#pragma once

#include <functional>

#include "request/video.h"
#include "worker/errand.h"

namespace kinevox {

// Runs `work` at once; or, if it `measures` what is free, once the order that is computing has ended.
void take_planning_turn(Errand& errand, bool measures, const std::function<void()>& work);

// Runs `work` with the device open and watched, and with events that go to the parent.
void take_device_turn(Errand& errand, Device device, const std::function<void(VideoEvents events)>& work);

}  // namespace kinevox
