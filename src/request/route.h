// The engine and the device that run a request, and why. jobs/router.h decides them.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "request/placement.h"

namespace kinevox {

inline constexpr const char* kTorch = "torch";
inline constexpr const char* kMlx = "mlx";
inline constexpr std::array kEngines = {kTorch, kMlx};

// Anything but "auto" or one of kEngines is an invalid_request.
void check_engine(std::string_view name);

// A server's choices, for the requests that leave them open.
struct Preference {
  std::optional<Device> device;
  std::string engine = "auto";

  template <class Request>
  Request applied_to(Request request) const {
    if (!request.device) request.device = device;
    if (request.engine == "auto") request.engine = engine;
    return request;
  }
};

struct Route {
  std::string engine;
  std::string version;
  Device device;
  std::string reason;           // Whole sentences.
  std::string quality_warning;  // The same, for video from quantised weights. Otherwise empty.
  bool fallback = false;        // It is on the CPU though there is a GPU, which the user should hear.
  bool must_queue = false;      // It fits only once our other jobs have left the device.

  bool operator==(const Route&) const = default;
};

}  // namespace kinevox
