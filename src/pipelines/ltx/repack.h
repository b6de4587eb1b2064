// The MLX repacks of LTX-2.3, as dgrauet/mlx-forge writes them, presented as the official files: with their names,
// their channels-first convolutions and their metadata. A tensor is a view of the mapped file, and a packed one stays
// packed.
#pragma once

#include <filesystem>
#include <memory>

#include "weights/source.h"

namespace kinevox::ltx {

// The official checkpoint, from one of a repack's transformers and the files beside it.
std::shared_ptr<const WeightSource> open_repack(const std::filesystem::path& transformer);

std::shared_ptr<const WeightSource> open_repacked_upscaler(const std::filesystem::path& file);

// The file that holds the text projections and the connectors, which the official checkpoint has with the transformer.
std::filesystem::path repacked_connector(const std::filesystem::path& transformer);

}  // namespace kinevox::ltx
