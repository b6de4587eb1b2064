#include "request/enhance_plan.h"

#include <fmt/core.h>

#include <cmath>

#include "request/checks.h"
#include "request/memory_budget.h"

namespace kinevox {

// The vision tower runs before the head is loaded, a layer at a time, and takes less than that.
VideoPlan plan_enhancer(const EnhancerCosts& c, const VideoMemory& memory) {
  const Overheads overheads = overheads_on(memory.device);
  const double width = c.width, tokens = c.prompt_tokens;
  const double layer = overheads.weight * size_share(c.quantization) * width *
                       (3.0 * c.feed_forward_width + 2.0 * (c.heads + c.kv_heads) * c.head_dim);
  const double head_share = is_gguf(c.quantization) ? size_share(VideoQuantization::q8_0) : 1;
  const double head = overheads.weight * head_share * width * c.vocabulary;
  const double past = 4.0 * 2 * (c.layers + 1) * c.kv_heads * c.head_dim * (tokens + c.answer_tokens);
  const double scores = 4.0 * (2 * c.heads + 2) * tokens * tokens;  // Before and after a step, and two masks.
  const double activations = 4.0 * tokens * (3 * c.feed_forward_width + 8 * width);
  // A GGUF file's head is packed too, and is the largest matrix that is widened for its product.
  const int widest = is_gguf(c.quantization) ? c.vocabulary : c.feed_forward_width;
  const double widened = c.quantization == VideoQuantization::none ? 0 : overheads.value * width * widest;
  const double beside_layers = head + past + scores + activations + widened;

  VideoPlan plan{.device = memory.device, .blocks = c.layers, .available_bytes = std::llround(available_bytes(memory))};
  const double layers = place_blocks(plan, layer, room_bytes(memory) - beside_layers, memory);
  plan.peak_bytes = std::llround(overheads.floor + beside_layers + layers);
  if (fits(plan)) return plan;
  constexpr double kGiB = 1 << 30;
  throw refusal("enhance",
                fmt::format("Enhancing the prompt needs {:.2f} GiB on {}, and {:.2f} GiB is available.",
                            plan.peak_bytes / kGiB, to_string(memory.device), plan.available_bytes / kGiB),
                memory.limit ? "Raise the memory limit, or leave the prompt as it is."
                             : "Free some memory there, or leave the prompt as it is.");
}

}  // namespace kinevox
