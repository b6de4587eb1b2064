#include "hub/repack.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "hub/layout.h"
#include "hub/safetensors_header.h"

namespace kinevox {

bool is_repack(const std::filesystem::path& folder) {
  return std::ranges::any_of(std::array{kRepackConfig, kRepackTransformer, kOlderRepackTransformer, kRepackUpscaler},
                             [&](const char* file) {
                               std::error_code absent;
                               return std::filesystem::is_regular_file(folder / file, absent);
                             });
}

void refuse_newer_repack(const std::filesystem::path& folder) {
  LocalFiles files(folder);
  if (!files.has(kRepackConfig)) return;
  if (!files.config(kRepackConfig)["transformer"]["use_keyframes_abs_pos_embedding"].value_or(false)) return;
  throw Error({.code = ErrorCode::bad_model,
               .field = "model",
               .cause = fmt::format("{} is an MLX repack of LTX-2.5, and Kinevox reads only those of LTX-2.3.",
                                    folder.string()),
               .remedy = "Use ltx-2.5, whose official files run on every engine."});
}

Quantization repack_quantization(const std::filesystem::path& transformer) {
  const std::optional<Config> header = header_if_whole(transformer);
  const std::string layer = "transformer.transformer_blocks.0.ff.";
  if (!header || !(*header)[layer + "proj_out.scales"].exists()) return Quantization::none;
  const auto extent = [&](const char* name, std::size_t axis) -> std::int64_t {
    const Config shape = (*header)[layer + name]["shape"];
    if (shape.items().size() != 2) throw shape.unfit("which is not that of a matrix");
    return shape.items()[axis].size();
  };
  // The packed sizes alone would not tell 8 bits in groups of 32 from 4 bits in groups of 64.
  const std::int64_t inputs = extent("proj_in.weight", 0);
  const std::int64_t bits = 32 * extent("proj_out.weight", 1) / inputs;
  const std::int64_t group = inputs / extent("proj_out.scales", 1);
  if (group == 64 && (bits == 4 || bits == 8)) return static_cast<Quantization>(bits);
  throw Error(
      {.code = ErrorCode::bad_model,
       .field = "model",
       .cause = fmt::format("{} has weights of {} bits in groups of {}, and Kinevox reads 4 or 8 bits in groups "
                            "of 64.",
                            transformer.string(), bits, group),
       .remedy = "Convert it again with those, or use ltx-2.3-mlx-q8."});
}

}  // namespace kinevox
