// Gemma 3 as llama.cpp's converter writes it.
#pragma once

#include <memory>

#include "base/gguf_file.h"
#include "models/gemma/config.h"
#include "weights/source.h"

namespace kinevox::gemma {

// Another architecture is refused.
EncoderConfig gguf_config(const GgufFile& file);

// Its tensors, with the names and the norms that transformers has.
std::shared_ptr<const WeightSource> gguf_weights(std::shared_ptr<const GgufFile> file);

}  // namespace kinevox::gemma
