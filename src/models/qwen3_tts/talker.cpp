#include "models/qwen3_tts/talker.h"

#include <fmt/core.h>

#include "tensor/ops.h"

namespace kinevox::qwen3_tts {

Talker::Talker(const Weights& checkpoint, const ModelConfig& c)
    : config_(c),
      text_embedding_(checkpoint.stored("talker.model.text_embedding.weight", {c.text_vocabulary, c.text_width})),
      text_in_(checkpoint.sensitive() / "talker.text_projection.linear_fc1",
               {.in = c.text_width, .out = c.text_width, .bias = true}),
      text_out_(checkpoint.sensitive() / "talker.text_projection.linear_fc2",
                {.in = c.text_width, .out = c.talker.attention.width, .bias = true}),
      codec_embedding_(
          to_device(checkpoint.stored("talker.model.codec_embedding.weight", {c.vocabulary, c.talker.attention.width}),
                    checkpoint.device())),
      decoder_(checkpoint / "talker.model", c.talker),
      head_(checkpoint.sensitive() / "talker.codec_head", {.in = c.talker.attention.width, .out = c.vocabulary}),
      predictor_(checkpoint / "talker.code_predictor", c) {}

Quantization Talker::stored_quantization(const Weights& checkpoint, const ModelConfig& c) {
  return (checkpoint / "talker.model.layers.0.self_attn.q_proj").stored_quantization(c.talker.attention.width);
}

Tensor Talker::embed_text(const std::vector<int>& ids) const {
  for (const int id : ids) {
    if (id >= 0 && id < config_.text_vocabulary) continue;
    throw Error({.code = ErrorCode::bad_model,
                 .cause = fmt::format("The tokenizer gave id {}, and the model has only {} text ids.", id,
                                      config_.text_vocabulary),
                 .remedy = "Use the tokenizer files that were published with this model."});
  }
  const Tensor rows = to_device(take_rows(text_embedding_, from_ints(ids, kHost)), device());
  return text_out_(silu(text_in_(rows)));
}

Tensor Talker::embed_codec(const std::vector<int>& ids) const { return embed_codec(from_ints(ids, device())); }

Tensor Talker::embed_codec(const Tensor& ids) const { return take_rows(codec_embedding_, ids); }

Tensor Talker::embed_frames(std::span<const Frame> frames) const {
  Tensor total = embed_codec(codes_of_group(frames, 0, device()));
  for (int group = 1; group < config_.groups; ++group) {
    total = total + predictor_.embed(group, codes_of_group(frames, group, device()));
  }
  return total;
}

Tensor Talker::operator()(const Tensor& x, const Tensor& start, KvCache& cache) const {
  return decoder_.norm()(decoder_(x, start, cache));
}

Tensor Talker::operator()(const Tensor& x, const Sequences& sequences) const {
  return decoder_.norm()(decoder_(x, sequences));
}

}  // namespace kinevox::qwen3_tts
