#include "models/whisper/config.h"

#include <algorithm>

#include "tensor/decoding.h"

namespace kinevox::whisper {
namespace {

constexpr int kTicks = kWindowFrames / kTickFrames;
constexpr int kLeastTokens = 16;  // Half of them hold a prompt, and the task takes four.

StackConfig parse_stack(const Config& c, const std::string& side) {
  const Config heads = c[side + "_attention_heads"];
  const StackConfig stack{c["d_model"].size(), c[side + "_layers"].size(), heads.size(), c[side + "_ffn_dim"].size()};
  if (stack.width % (4 * stack.heads) != 0 || stack.width / stack.heads > AttentionSpec::kMaxHeadDim) {
    throw heads.unfit("which does not cut d_model into heads of a usable size");
  }
  return stack;
}

int index_under(const Config& value, int limit) {
  const int index = value.as<int>();
  if (index < 0 || index >= limit) throw value.unfit("which is out of range for this model");
  return index;
}

std::vector<int> ids_of(const Config& list, int vocabulary) {
  std::vector<int> ids;
  for (const Config& id : list.items()) ids.push_back(index_under(id, vocabulary));
  return ids;
}

SpecialTokens parse_tokens(const Config& g, int vocabulary) {
  SpecialTokens tokens{.no_timestamps = index_under(g["no_timestamps_token_id"], vocabulary - kTicks)};
  tokens.start = index_under(g["decoder_start_token_id"], tokens.previous());
  tokens.end = index_under(g["eos_token_id"], tokens.start);
  if (!g["is_multilingual"].value_or(g["lang_to_id"].exists())) return tokens;
  tokens.transcribe = index_under(g["task_to_id"]["transcribe"], vocabulary);
  for (const std::string& key : g["lang_to_id"].keys()) {
    const Config id = g["lang_to_id"][key];
    if (!key.starts_with("<|") || !key.ends_with("|>")) throw id.unfit("which is not the token of a language");
    tokens.languages[key.substr(2, key.size() - 4)] = index_under(id, vocabulary);
  }
  if (tokens.languages.empty()) throw g["lang_to_id"].unfit("where a multilingual model lists its languages");
  return tokens;
}

// A checkpoint that names none gets all those of the later half of its layers, as in OpenAI's package.
std::vector<std::pair<int, int>> parse_alignment_heads(const Config& list, const StackConfig& decoder) {
  std::vector<std::pair<int, int>> heads;
  for (const Config& item : list.items()) {
    const std::vector<Config> pair = item.items();
    if (pair.size() != 2) throw item.unfit("where a layer and a head belong");
    heads.emplace_back(index_under(pair[0], decoder.layers), index_under(pair[1], decoder.heads));
  }
  if (!heads.empty()) return heads;
  for (int layer = decoder.layers / 2; layer < decoder.layers; ++layer) {
    for (int head = 0; head < decoder.heads; ++head) heads.emplace_back(layer, head);
  }
  return heads;
}

}  // namespace

WhisperConfig parse_config(const Config& model, const Config& generation) {
  model["model_type"].require<std::string>("whisper");
  model["activation_function"].require<std::string>("gelu");
  model["scale_embedding"].require(false);
  model["tie_word_embeddings"].require(true);
  model["max_source_positions"].require(kTicks);
  const int vocabulary = model["vocab_size"].size();
  const int most_tokens = model["max_target_positions"].size();
  if (most_tokens < kLeastTokens) throw model["max_target_positions"].unfit("which leaves no room for text");
  const StackConfig decoder = parse_stack(model, "decoder");
  return {.bands = model["num_mel_bins"].size(),
          .encoder = parse_stack(model, "encoder"),
          .decoder = decoder,
          .vocabulary = vocabulary,
          .most_tokens = most_tokens,
          .tokens = parse_tokens(generation, vocabulary),
          .suppressed = ids_of(generation["suppress_tokens"], vocabulary),
          .suppressed_first = ids_of(generation["begin_suppress_tokens"], vocabulary),
          .latest_first_tick = std::clamp(generation["max_initial_timestamp_index"].value_or(kTicks), 0, kTicks),
          .alignment_heads = parse_alignment_heads(generation["alignment_heads"], decoder)};
}

}  // namespace kinevox::whisper
