// Which engine and device run a request, and why. Pure: the facts come in as arguments.
//
// It chooses only among what is installed here. It never asks for a download, changes a precision or names a cloud,
// and what a request forces is either honoured or refused.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "request/placement.h"

namespace kinevox {

struct GpuRoom {
  Device device;
  std::string name;
  std::int64_t total_bytes = 0;
  std::int64_t room_bytes = 0;  // What our running jobs leave.
};

struct InstalledEngine {
  std::string name;
  std::string version;
  std::vector<GpuRoom> gpus;
  bool driver_found = false;
  std::string gpu_obstacle;  // With no GPUs: the cause and the remedy.
};

struct Workload {
  enum class Kind { light_speech, speech, video };  // Light speech gains nothing from a GPU.

  Kind kind = Kind::speech;
  std::string model;
  bool on_disk = true;
  std::int64_t gpu_bytes = 0;  // Of speech. Video adapts to the memory that it finds.
  std::vector<Device> loaded_on;
  std::string engine = "auto";
  std::optional<Device> device;
};

struct Route {
  std::string engine;
  std::string version;
  Device device;
  std::string reason;       // Whole sentences.
  bool fallback = false;    // It is on the CPU though there is a GPU, which the user should hear.
  bool must_queue = false;  // It fits only once our other jobs have left the device.

  bool operator==(const Route&) const = default;
};

Route choose_route(const Workload& workload, std::span<const InstalledEngine> engines);

// For speech that cannot have the GPU of `route` after all. `because` is a clause.
Route fall_back_to_host(const Route& route, std::string_view because);

}  // namespace kinevox
