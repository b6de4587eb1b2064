#pragma once

#include "models/ltx/parts.h"
#include "request/video_plan.h"

namespace kinevox::ltx {

// The root of a safetensors file, for computing on `device`: in bf16 on a GPU, and in float32 on a CPU, where bf16 is
// many times slower.
Weights open_weights(const std::filesystem::path& file, Device device);

// Reads and checks only their headers.
PartFiles open_part_files(const VideoModel& model, Device device);

VideoCosts measure_costs(const PartFiles& files);

}  // namespace kinevox::ltx
