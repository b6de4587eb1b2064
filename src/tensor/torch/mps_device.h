// Apple's GPU, through libtorch's MPS back end. That is reached through libtorch's hooks, so this builds everywhere.
#pragma once

#include <optional>

#include "tensor/engine.h"
#include "tensor/torch/gpu_memory.h"

namespace kinevox::mps {

// Nothing if this libtorch has no MPS, as on any system but macOS.
std::optional<GpuSurvey> survey();

// open_device() has been called for kMetal.
GpuMemory& memory();

// MPS keeps no peaks, so each operation's result calls this.
void note_peaks();

}  // namespace kinevox::mps
