// What this machine would do with each kind of request, for those who ask before they submit one.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jobs/diagnosis.h"
#include "jobs/runtime.h"

namespace kinevox {

struct CapabilityRoute {
  std::string capability;  // speech, voice_cloning, voice_design, text_to_video or image_to_video.
  std::string model;       // That of a request which names none.
  bool on_disk = false;
  std::optional<Route> route;
  std::string obstacle;  // If there is no route.
};

// `device` is the one that such requests would name, if any.
std::vector<CapabilityRoute> route_capabilities(Runtime& runtime, std::optional<Device> device);

// For diagnose(). A worker that does not start is one of the facts.
MachineFacts gather_facts(Runtime& runtime);

}  // namespace kinevox
