// A text encoder's files. `place` is Gemma 3's folder or GGUF file, or the one file that holds all of Gemma 4.
#pragma once

#include <filesystem>
#include <optional>

#include "models/gemma/config.h"
#include "text/gemma_tokenizer.h"
#include "weights/weights.h"

namespace kinevox::ltx {

GemmaTokenizer read_tokenizer(const std::filesystem::path& place);

struct GemmaFiles {
  Weights weights;  // Their root.
  gemma::EncoderConfig config;
};

// Reads only headers. With `quantize`, layers that are stored in floating point are rounded as they are read.
GemmaFiles open_gemma(const std::filesystem::path& place, Device device, std::optional<Quantization> quantize = {});

}  // namespace kinevox::ltx
