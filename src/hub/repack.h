// What can be told of a folder that holds an MLX repack of LTX, as dgrauet/mlx-forge writes them.
#pragma once

#include <filesystem>

#include "request/placement.h"

namespace kinevox {

// Whether the folder has any of the files that mark one. It may lack others.
bool is_repack(const std::filesystem::path& folder);

// Throws a bad_model if it is a repack of LTX-2.5, whose files may have the same names.
void refuse_newer_repack(const std::filesystem::path& folder);

// From the file's header, since a copy may lack quantize_config.json. A packing that Kinevox does not read is a
// bad_model. A damaged file gives `none`, and is left for its loader to describe.
Quantization repack_quantization(const std::filesystem::path& transformer);

}  // namespace kinevox
