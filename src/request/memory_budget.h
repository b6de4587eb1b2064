// What the memory plans of clips and of images share: how much a plan may take, and where a transformer's blocks go.
#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "request/video_plan.h"

namespace kinevox {

// What an engine takes on a kind of device, beside the weights.
struct Overheads {
  double floor;             // Libraries' workspaces on a GPU, and the program itself on the host.
  double weight;            // Matrices stay in bf16 everywhere. CUDA's allocator rounds each up, by 3.3% as measured.
  double value;             // Bytes in an activation.
  double widths_per_token;  // The activations of LTX's transformer.
  double scores = 0;        // Of attention.
  double volumes = 1;       // The activations of the convolutional parts, against CUDA's.
  int text_layers = 2;      // How many of a text encoder's are held at once.
};

Overheads overheads_on(Device device);

// On the device, within the limit.
double available_bytes(const VideoMemory& memory);

// What a plan keeps its weights and activations to if it can.
double room_bytes(const VideoMemory& memory);

// Fills in where the plan's blocks live, each of `block` bytes, given `room` for them. Gives what they take of it.
double place_blocks(VideoPlan& plan, double block, double room, const VideoMemory& memory);

inline bool fits(const VideoPlan& plan) { return plan.peak_bytes <= plan.available_bytes; }

// The refusal of `asked`, whose smallest plan does not fit. `smaller` would.
Error lack_of_memory(const std::string& asked, const VideoPlan& plan, const std::optional<std::string>& smaller,
                     const VideoMemory& memory);

}  // namespace kinevox
