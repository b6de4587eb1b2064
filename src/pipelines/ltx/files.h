#pragma once

#include <optional>

#include "models/ltx/parts.h"
#include "request/video_plan.h"

namespace kinevox::ltx {

// The root of a source, for computing on `device`: in bf16 on a GPU, and in float32 on a CPU, where bf16 is many times
// slower. Packed matrices stay packed.
Weights root_of(std::shared_ptr<const WeightSource> source, Device device);

// The same for a safetensors file.
Weights open_weights(const std::filesystem::path& file, Device device);

// Reads and checks only their headers. With `quantize`, the transformer's blocks are rounded as they are read; a file
// that is quantised otherwise is refused.
PartFiles open_part_files(const VideoModel& model, Device device, std::optional<VideoQuantization> quantize = {});

VideoCosts measure_costs(const PartFiles& files);

// Measured if the model is on disk, and otherwise those of the published one.
VideoCosts costs_of(const VideoModel& model, std::optional<VideoQuantization> quantize = {});

}  // namespace kinevox::ltx
