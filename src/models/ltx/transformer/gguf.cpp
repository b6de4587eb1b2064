#include "models/ltx/transformer/gguf.h"

#include <algorithm>

#include "models/ltx/transformer/config.h"
#include "tensor/ops.h"
#include "weights/gguf.h"
#include "weights/in_memory.h"
#include "weights/overlay.h"

namespace kinevox::ltx {

std::shared_ptr<const WeightSource> open_gguf_transformer(const std::filesystem::path& file) {
  const auto mapped = std::make_shared<const GgufFile>(file);
  // That converter strips the prefix, and stable-diffusion.cpp's keeps it.
  const std::string prefix = std::string(kTransformerPrefix) + ".";
  const bool stripped =
      std::ranges::none_of(mapped->tensors(), [&](const auto& tensor) { return tensor.first.starts_with(prefix); });
  auto source = gguf_source(mapped, [&](const std::string& name) { return stripped ? prefix + name : name; });

  // Quantising a file drops the leading axes of size one.
  const std::string row = prefix + "keyframes_abs_pos_embedding";
  if (source->shape(row).value_or(Shape()).size() != 1) return source;
  return overlaid(source, in_memory(source->file(), {{row, reshape(source->read(row), {1, -1})}}));
}

}  // namespace kinevox::ltx
