#include "models/gemma/packed.h"

#include <fmt/core.h>

namespace kinevox::gemma {
namespace {

constexpr const char* kPublishedConfig = R"({
  "model_type": "gemma4_unified",
  "gemma_version": "gemma4-12b-ltx-v1",
  "text_config": {
    "num_hidden_layers": 48, "hidden_size": 3840, "intermediate_size": 15360,
    "num_attention_heads": 16, "num_key_value_heads": 8, "num_global_key_value_heads": 1, "attention_k_eq_v": true,
    "rope_parameters": {"full_attention": {"rope_type": "proportional", "partial_rotary_factor": 0.25}}
  }
})";

void require_packed(const Weights& checkpoint, std::string_view tensor, std::string_view what) {
  if (checkpoint.has(tensor)) return;
  throw Error(
      {.code = ErrorCode::bad_model,
       .cause = fmt::format("{} lacks {}, so it is a stock Gemma or another model, and not LTX-2.5's text encoder.",
                            checkpoint.source().file(), what),
       .remedy = "Use gemma4-12b-with-proj-ltx-2.5-bf16.safetensors."});
}

Config stored_or_published(const WeightSource& source) {
  try {
    return Config::parse(source.metadata("gemma_config").value_or(""), source.file());
  } catch (const Error&) {
    return Config::parse(kPublishedConfig, source.file());
  }
}

}  // namespace

EncoderConfig packed_config(const Weights& checkpoint) {
  require_packed(checkpoint, "text_embedding_projection.video_aggregate_embed.weight", "the text projections");
  return parse_config(stored_or_published(checkpoint.source()));
}

std::string packed_tokenizer(const Weights& checkpoint) {
  require_packed(checkpoint, "tokenizer_json", "a tokenizer");
  const Tensor stored = checkpoint.source().read("tokenizer_json");
  if (stored.dtype() != DType::u8) throw checkpoint.unfit("tokenizer_json", "in another type than U8");
  const std::vector<std::uint8_t> bytes = to_bytes(stored);
  return {bytes.begin(), bytes.end()};
}

}  // namespace kinevox::gemma
