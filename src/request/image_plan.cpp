#include "request/image_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "request/device_traits.h"
#include "request/image_rules.h"
#include "request/memory_budget.h"

namespace kinevox {
namespace {

// The bytes that each turn takes on the device.
struct ImageTurns {
  double prompt;     // With its layers read one at a time.
  double denoising;  // All but the transformer's blocks.
  double decoding;   // Encoding takes less.
};

ImageTurns turns_of(Size size, const ImageCosts& costs, Device device) {
  const Overheads overheads = overheads_on(device);
  const Size padded = padded_size(size);
  const double pixels = 1.0 * padded.width * padded.height;
  const double tokens = pixels / (kImageGrid * kImageGrid) + kImagePromptTokens;
  // The feed-forward holds three tensors of 8/3 the width.
  const double widths_per_token = overheads.widths_per_token + 4;
  // The decoder's last level holds a block's input, of twice its channels, and its middle.
  const double whole = pixels * 3 * costs.channels * overheads.value;
  const double strip =
      std::min<double>(pixels, kImageStripPixels) * 2 * costs.channels * 4 * overheads.value;  // In four copies.
  // The photo, the floats made of it and the finished file are on the host.
  const double pictures = traits_of(device).unified_memory ? 40 * pixels : 0;
  return {
      .prompt = overheads.weight * overheads.text_layers * std::max(costs.text_layer, costs.block) + overheads.scores +
                4.0 * kImagePromptTokens * widths_per_token * costs.width,
      .denoising = overheads.weight * costs.around_blocks + overheads.scores +
                   tokens * widths_per_token * costs.width * overheads.value,
      .decoding = costs.decoder * overheads.value + overheads.scores + pictures + whole + strip * overheads.volumes};
}

// The best plan that fits; or, if none does, the smallest.
ImagePlan best_plan(Size size, const ImageCosts& costs, const VideoMemory& memory) {
  const Overheads overheads = overheads_on(memory.device);
  const ImageTurns turns = turns_of(size, costs, memory.device);
  const double room = room_bytes(memory);
  VideoPlan plan{
      .device = memory.device, .blocks = costs.blocks, .available_bytes = std::llround(available_bytes(memory))};
  const double block = overheads.weight * costs.block;
  // A streamed block stacks its matrices at each turn, which copies it.
  const double copy = turns.denoising + block * costs.blocks > room ? block : 0;
  const double blocks = copy + place_blocks(plan, block, room - turns.denoising - copy, memory);

  const double transformer = overheads.weight * costs.around_blocks + blocks;
  const double prompt_encoder = overheads.weight * (costs.text_layers * costs.text_layer + costs.caption);
  const double others = std::max(turns.prompt, turns.decoding);
  const bool keeps = memory.keep_warm && plan.resident_blocks == costs.blocks && transformer + others <= room;
  const double peak = std::max(turns.denoising + blocks, (keeps ? transformer : 0) + others);
  const double beside = keeps && peak + prompt_encoder <= room ? prompt_encoder : 0;
  plan.kept_bytes = keeps ? std::llround(transformer + beside) : 0;
  plan.peak_bytes = std::llround(overheads.floor + peak + beside);
  return {plan, std::llround(beside)};
}

std::string name_of(Size size) { return fmt::format("{}x{}", size.width, size.height); }

// The largest of the same shape that fits.
std::optional<std::string> smaller_size(Size asked, const ImageCosts& costs, const VideoMemory& memory) {
  const int longer = std::max(asked.width, asked.height);
  for (int side = (longer - 1) / 64 * 64; side > 0; side -= 64) {
    const auto scaled = [&](int length) { return std::max(1, length * side / longer); };
    const Size size = nearest_image_size({scaled(asked.width), scaled(asked.height)});
    if (fits(best_plan(size, costs, memory).memory)) return name_of(size);
  }
  return std::nullopt;
}

}  // namespace

ImagePlan plan_image(Size size, const ImageCosts& costs, const VideoMemory& memory) {
  const ImagePlan plan = best_plan(size, costs, memory);
  if (fits(plan.memory)) return plan;
  throw lack_of_memory(name_of(size), plan.memory, smaller_size(size, costs, memory), memory);
}

}  // namespace kinevox
