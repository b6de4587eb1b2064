#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/gguf_file.h"
#include "tensor/gguf.h"
#include "weights/weights.h"

namespace kinevox {

// A source lists a quantised matrix X.weight as X.weight_blocks, which is a GgufMatrix's tensor. So it is streamed and
// pinned as it is stored. Though unlisted, X.weight can still be read, like any other quantised tensor, in float32.
inline constexpr std::string_view kGgufBlocks = "_blocks";

// The key of its metadata that gives GgufFile::main_type(). Only a GGUF source has it.
inline constexpr const char* kGgufMainType = "gguf.main_type";

// `rename` gives each tensor its name, or an empty one to leave it out. A tensor's pages leave resident memory when the
// last handle to it goes.
std::shared_ptr<const WeightSource> gguf_source(std::shared_ptr<const GgufFile> file,
                                                const std::function<std::string(const std::string&)>& rename);

// The `weight` [out, in] of a layer, where the source has it, if it is in GGUF's blocks.
std::optional<GgufMatrix> gguf_matrix(const Weights& layer, std::int64_t out, std::int64_t in);

}  // namespace kinevox
