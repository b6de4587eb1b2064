// A prompt's embeddings as a safetensors file: float32 `video` and `audio`, with notes on where they came from.
#pragma once

#include <filesystem>
#include <string>

#include "models/ltx/transformer/both.h"
#include "request/video.h"
#include "tensor/tensor.h"

namespace kinevox::ltx {

struct Embeddings {
  Both<Tensor> text;  // On the host.
  std::string prompt;
  std::string version;  // Of LTX: "2.3" or "2.5".
  std::string encoder;  // Tells apart the files and the precision that made them.
};

std::string version_name(LtxVersion version);

// Anything but such a file is an invalid_request for `embeddings`.
Embeddings read_embeddings(const std::filesystem::path& file);

void write_embeddings(const Embeddings& embeddings, int fd, const std::string& name);

}  // namespace kinevox::ltx
