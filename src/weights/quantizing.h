#pragma once

#include <string>

#include "request/video_quantization.h"
#include "weights/weights.h"

namespace kinevox {

// The root `file`, as if the linear layers under `place` had been stored quantised: in MLX's packing, or in fp8 with a
// `weight_scale` for each output. Each is rounded as it is read, so blocks are streamed and pinned at their smaller
// size. A layer that is quantised already stays so, as does one whose inputs make no whole groups.
Weights quantizing(const Weights& file, const std::string& place, VideoQuantization quantization);

}  // namespace kinevox
