#pragma once

#include <filesystem>
#include <memory>

#include "weights/source.h"

namespace kinevox::ltx {

// A transformer and its connectors as ComfyUI-GGUF's converter writes them, with the names and shapes of Lightricks'
// file.
std::shared_ptr<const WeightSource> open_gguf_transformer(const std::filesystem::path& file);

}  // namespace kinevox::ltx
