#include "cli/qualify/known_runs.h"

#include <algorithm>
#include <array>

namespace kinevox {
namespace {

constexpr std::int64_t kMiB = 1 << 20;

constexpr auto kKnownRuns = std::to_array<KnownRun>({
    {"M5 Max", {{896, 512}, 121}, "mlx", 66.6, 38'585 * kMiB},
    {"M5 Max", {{1280, 704}, 121}, "torch", 209.5, 41'714 * kMiB},
});

}  // namespace

std::vector<ClipSize> known_sizes() {
  std::vector<ClipSize> sizes(kKnownRuns.size());
  std::ranges::transform(kKnownRuns, sizes.begin(), &KnownRun::size);
  return sizes;
}

const KnownRun* find_known_run(const VideoModel& model, Device device, const ClipSize& size) {
  if (device != kMetal || model.version != LtxVersion::v2_3 || model.quantization != VideoQuantization::none)
    return nullptr;
  const auto found = std::ranges::find(kKnownRuns, size, &KnownRun::size);
  return found == kKnownRuns.end() ? nullptr : &*found;
}

}  // namespace kinevox
