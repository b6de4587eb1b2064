#include "models/ltx/video_vae/tiling.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "models/ltx/video_vae/config.h"

namespace kinevox::ltx {
namespace {

// `lead` is 1 where a tile begins one latent step early. That step decodes to a single output, of weight 0.
std::vector<Span> spans(int length, TileSize tile, int scale, int lead) {
  const bool whole = tile.size == 0 && tile.overlap == 0;
  if (!whole && (tile.size < 2 * scale || tile.overlap < 0 || tile.overlap >= tile.size || tile.size % scale != 0 ||
                 tile.overlap % scale != 0)) {
    throw std::invalid_argument(
        fmt::format("tiles of {} that overlap by {} do not suit a grid of {}", tile.size, tile.overlap, scale));
  }
  const int size = whole ? length : tile.size / scale;
  const auto outputs = [&](int steps) { return (steps - lead) * scale + lead; };
  const auto ramp = [&](int i) { return std::min(1.0F, static_cast<float>(i) / static_cast<float>(tile.overlap + 1)); };

  std::vector<Span> spans;
  std::vector<float> totals(outputs(length));
  for (int start = 0, end = 0; end < length; start += size - tile.overlap / scale) {
    end = std::min(start + size, length);
    const int first = start == 0 ? 0 : start - lead;
    const int count = outputs(end - first);
    Span& span = spans.emplace_back(Span{first, end, first * scale, std::vector<float>(count)});
    for (int i = 0; i < count; ++i) {
      span.weights[i] = (start == 0 ? 1 : ramp(i + 1 - lead)) * (end == length ? 1 : ramp(count - i));
      totals[span.begin + i] += span.weights[i];
    }
  }
  // The ramps alone sum to 1 unless more than two tiles meet.
  for (Span& span : spans) {
    for (int i = span.begin; i < span.end(); ++i) span.weights[i - span.begin] /= totals[i];
  }
  return spans;
}

}  // namespace

std::vector<Span> spans_in_space(int length, TileSize tile) { return spans(length, tile, kLatentScale.height, 0); }

std::vector<Span> spans_in_time(int length, TileSize tile) { return spans(length, tile, kLatentScale.frames, 1); }

}  // namespace kinevox::ltx
