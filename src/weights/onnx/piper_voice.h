#pragma once

#include <filesystem>
#include <memory>

#include "weights/source.h"

namespace kinevox {

// Maps a Piper voice's .onnx file, and gives its weights under the names that they had in PyTorch, with weight norm
// folded in. What only the graph's nodes hold is there as tensors [1] too: the `stride` and `dilation` of each
// convolution. A file that is damaged, or is no such voice, is a bad_model error.
std::shared_ptr<const WeightSource> open_piper_voice(const std::filesystem::path& file);

}  // namespace kinevox
