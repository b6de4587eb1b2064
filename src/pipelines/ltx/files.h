#pragma once

#include "models/ltx/parts.h"
#include "request/video_plan.h"

namespace kinevox::ltx {

// The root of a safetensors file, for computing on `device`: in bf16 on a GPU, and in float32 on a CPU, where bf16 is
// many times slower. Packed matrices stay packed.
Weights open_weights(const std::filesystem::path& file, Device device);

// Reads and checks only their headers.
PartFiles open_part_files(const VideoModel& model, Device device);

VideoCosts measure_costs(const PartFiles& files);

// Measured if the model is on disk, and otherwise those of the published one.
VideoCosts costs_of(const VideoModel& model);

}  // namespace kinevox::ltx
