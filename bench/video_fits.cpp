// The memory plan of a published LTX model for 121 frames on an NVIDIA card, as JSON. It needs no GPU and no weights.
//
// usage: bench-video-fits CARD_GIB WIDTH HEIGHT QUANTIZE QUANTIZE_TEXT     each form may also be a GGUF type
#include <fmt/core.h>

#include "bench/driver.h"
#include "request/video_plan.h"

namespace kinevox {
namespace {

constexpr std::int64_t kGiB = std::int64_t{1} << 30;

VideoQuantization form_named(const std::string& name) {
  return is_gguf(for_gguf(name)) ? for_gguf(name) : parse_video_quantization(name);
}

void run(const std::vector<std::string>& arguments) {
  const std::int64_t card = std::stoi(arguments.at(0)) * kGiB;
  VideoCosts costs = published_costs(form_named(arguments.at(3)));
  costs.text_quantization = form_named(arguments.at(4));
  const VideoPlan plan =
      plan_video({std::stoi(arguments.at(1)), std::stoi(arguments.at(2)), 121, kDefaultFps}, /*images=*/0, costs,
                 {.device = {.kind = Device::Kind::cuda},
                  .free_bytes = card,
                  .free_host_bytes = 64 * kGiB,
                  .limit = card,
                  .keep_warm = true,
                  .keep_all = true});
  fmt::print(R"({{"resident": {}, "blocks": {}, "keeps_text": {}}})", plan.resident_blocks, plan.blocks,
             plan.kept_text_bytes > 0);
}

}  // namespace
}  // namespace kinevox

int main(int argc, char** argv) { return kinevox::run_driver(kinevox::run, argc, argv); }
