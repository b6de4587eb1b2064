#include "pipelines/ltx/enhance.h"

#include <fmt/core.h>

#include "base/stopwatch.h"
#include "media/photo.h"
#include "models/gemma/vision.h"
#include "models/ltx/text/connector.h"
#include "pipelines/free_memory.h"
#include "pipelines/ltx/enhancer_chat.h"
#include "pipelines/ltx/text_files.h"
#include "request/checks.h"
#include "request/enhance_plan.h"

namespace kinevox::ltx {
namespace {

void check_length(const std::string& prompt, const GemmaTokenizer& tokenizer) {
  if (const std::size_t tokens = tokenizer.encode(prompt).size(); tokens > kPromptTokens) {
    throw refusal("prompt", fmt::format("The prompt has {} tokens, and the enhancer takes {}.", tokens, kPromptTokens),
                  "Shorten it.");
  }
}

EnhancerCosts costs_for(const EnhanceOrder& order, const gemma::EncoderConfig& c, std::size_t prompt_tokens,
                        int answer_tokens) {
  const std::optional<Quantization> asked = order.request.quantize;
  return {.layers = c.layers(),
          .width = c.width,
          .feed_forward_width = c.feed_forward_width,
          .heads = c.heads,
          .kv_heads = c.local.kv_heads,
          .head_dim = c.local.head_dim,
          .vocabulary = c.vocabulary,
          .prompt_tokens = static_cast<int>(prompt_tokens),
          .answer_tokens = answer_tokens,
          .quantization = asked ? for_video(*asked) : order.model.text_quantization};
}

// Loading the transformer again takes seconds, and streaming Gemma for every token takes minutes.
VideoPlan make_room(const EnhancerCosts& costs, const EnhanceRequest& request, Device device, WarmModel& warm) {
  const auto plan = [&] {
    VideoMemory memory = free_memory(device, /*keep_warm=*/false);
    memory.limit = request.memory_limit;
    return plan_enhancer(costs, memory);
  };
  if (warm.held_bytes() > 0 && !request.memory_limit) {
    try {
      if (const VideoPlan beside = plan(); beside.resident_blocks == beside.blocks) return beside;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it may fit by itself.
    }
  }
  warm = {};
  release_memory(device);
  return plan();
}

}  // namespace

std::string enhance_prompt(const EnhanceOrder& order, const VideoEvents& events, WarmModel& warm) {
  const auto& [request, model] = order;
  const Device device = request.device.value_or(kHost);
  const GemmaTokenizer tokenizer = read_tokenizer(model.text_encoder);
  check_length(request.prompt, tokenizer);
  const GemmaFiles text = open_gemma(model.text_encoder, device, request.quantize);
  const gemma::Writing writing = writing_for(tokenizer, request.seed);
  const auto progress = [&](int tokens) {
    events.progress({.phase = VideoPhase::enhancing_prompt, .done = 1.0 * tokens, .total = writing.most_tokens});
  };
  progress(0);

  std::optional<gemma::VisionConfig> vision;
  Tensor pixels;
  if (request.image && std::filesystem::is_directory(model.text_encoder) && gemma::has_vision_tower(text.weights)) {
    vision = gemma::parse_vision_config(Config::load(model.text_encoder / "config.json"));
    pixels = square_pixels(read_photo(*request.image), vision->side);
  } else if (request.image) {
    events.warning("This Gemma has no vision tower, so the enhancer reads only the text and does not see the photo.");
  }
  const PhotoUse photo = vision ? PhotoUse::shown : request.image ? PhotoUse::unseen : PhotoUse::none;
  const Tensor place =
      vision ? zeros({std::int64_t{1} * vision->tokens_a_side * vision->tokens_a_side}, kHost) : Tensor();
  gemma::Prompt chat = chat_for(tokenizer, instructions_for(request.purpose, photo), request.prompt, place);

  const VideoPlan plan =
      make_room(costs_for(order, text.config, chat.ids.size(), writing.most_tokens), request, device, warm);
  if (device != kHost) limit_memory(device, plan.available_bytes + allocator_memory(device).active);
  if (plan.resident_blocks < plan.blocks) {
    events.warning(fmt::format(
        "Only {} of Gemma's {} layers fit on {}, and the others are fetched for each token, so enhancing is slow. A "
        "text encoder in 8 or 4 bits needs less memory.",
        plan.resident_blocks, plan.blocks, to_string(device)));
  }
  if (vision) chat.picture = gemma::VisionTower(text.weights, *vision)(to_device(pixels, device), [&] { progress(0); });
  const gemma::Generator gemma(text.weights, text.config, {plan.resident_blocks, plan.pinned},
                               [&](int /*done*/, int /*total*/) { progress(0); });

  // A layer that is resident is quick, and one that is streamed may take long enough to pass for a hang.
  int told = 0;
  Stopwatch since_told;
  const std::vector<int> written = gemma(chat, writing, [&](int tokens) {
    if (std::exchange(told, tokens) == tokens && since_told.seconds() < 0.1) return;
    since_told = {};
    progress(tokens);
  });

  const bool cut_short = std::ssize(written) == writing.most_tokens;
  if (cut_short) events.warning(fmt::format("The enhanced prompt was cut off at {} tokens.", writing.most_tokens));
  std::string answer = tidy_answer(tokenizer.decode(written), cut_short);
  if (!answer.empty()) return answer;
  throw Error({.code = ErrorCode::generation_failed,
               .cause = "Gemma answered with no words when it was to enhance the prompt.",
               .remedy = "Try another seed, or leave the prompt as it is."});
}

}  // namespace kinevox::ltx
