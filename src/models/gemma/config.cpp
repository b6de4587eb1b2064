#include "models/gemma/config.h"

#include <cmath>

namespace kinevox::gemma {
namespace {

constexpr int kMostLayers = 1024;
constexpr int kMostHeads = 1024;
constexpr int kMostHeadDim = 4096;

int at_most(const Config& setting, int fallback, int most) {
  if (setting.size_or(fallback) > most) throw setting.unfit("which is too large");
  return setting.size_or(fallback);
}

Generation parse_generation(const Config& model_type) {
  const auto name = model_type.as<std::string>();
  if (name == "gemma3") return Generation::gemma_3;
  if (name == "gemma4_unified") return Generation::gemma_4;
  throw model_type.unfit("where gemma3 or gemma4_unified is needed");
}

void refuse_other_variants(const Config& text, Generation generation) {
  text["hidden_activation"].require<std::string>("gelu_pytorch_tanh");
  text["attention_bias"].require(false);
  text["enable_moe_block"].require(false);
  text["hidden_size_per_layer_input"].require(0);
  text["num_kv_shared_layers"].require(0);
  if (generation == Generation::gemma_3) {
    text["use_bidirectional_attention"].require(false);
  } else {
    text["use_bidirectional_attention"].require<std::string>("vision");
  }
}

std::vector<bool> parse_layer_kinds(const Config& text, Generation generation) {
  const int layers = at_most(text["num_hidden_layers"], text["num_hidden_layers"].size(), kMostLayers);
  const int period = text["sliding_window_pattern"].size_or(6);
  std::vector<bool> is_global;
  for (const Config& kind : text["layer_types"].items()) {
    is_global.push_back(kind.as<std::string>() == "full_attention");
    if (!is_global.back()) kind.require<std::string>("sliding_attention");
  }
  if (!text["layer_types"].exists()) {
    for (int layer = 1; layer <= layers; ++layer) is_global.push_back(layer % period == 0);
  }
  if (std::ssize(is_global) != layers) throw text["layer_types"].unfit("which does not match the number of layers");
  if (generation == Generation::gemma_4) is_global.back() = true;
  return is_global;
}

// `rope` is an entry of rope_parameters, or Gemma 3's older rope_scaling, which has its theta elsewhere.
HeadsConfig parse_heads(const Config& kv_heads, const Config& head_dim, int usual_head_dim, const Config& rope,
                        double theta, int heads) {
  HeadsConfig c = {.kv_heads = kv_heads.size_or(4),
                   .head_dim = at_most(head_dim, usual_head_dim, kMostHeadDim),
                   .rope_theta = rope["rope_theta"].positive_or(theta)};
  if (heads % c.kv_heads != 0) throw kv_heads.unfit("which does not divide the number of heads");
  if (c.head_dim % 2 != 0) throw head_dim.unfit("which is odd");
  c.rotated_pairs = c.head_dim / 2;

  const auto type = rope["rope_type"].value_or(rope["type"].value_or<std::string>("default"));
  if (type == "default") return c;
  if (type != "linear" && type != "proportional") throw rope.unfit("which is a kind of RoPE that is not supported");
  c.rope_stretch = rope["factor"].positive_or(1);
  if (type == "proportional") {
    const double share = rope["partial_rotary_factor"].positive_or(1);
    if (share > 1) throw rope["partial_rotary_factor"].unfit("which is above one");
    c.rotated_pairs = static_cast<int>(share * c.head_dim / 2);
  }
  return c;
}

void parse_gemma_3(const Config& text, EncoderConfig& c) {
  const auto heads = [&](const Config& rope, double theta) {
    return parse_heads(text["num_key_value_heads"], text["head_dim"], 256, rope, theta, c.heads);
  };
  const Config ropes = text["rope_parameters"];
  c.local = heads(ropes["sliding_attention"], text["rope_local_base_freq"].positive_or(1e4));
  c.global =
      heads(ropes.exists() ? ropes["full_attention"] : text["rope_scaling"], text["rope_theta"].positive_or(1e6));
  c.vocabulary = text["vocab_size"].size_or(262208);
  c.window = text["sliding_window"].size_or(4096);
  c.attention_scale = 1 / std::sqrt(text["query_pre_attn_scalar"].positive_or(256));
}

void parse_gemma_4(const Config& file, const Config& text, EncoderConfig& c) {
  const Config ropes = text["rope_parameters"];
  if (!ropes.exists()) throw ropes.unfit("");
  const bool keys_are_values = text["attention_k_eq_v"].value_or(false);
  c.local = parse_heads(text["num_key_value_heads"], text["head_dim"], 256, ropes["sliding_attention"], 1e4, c.heads);
  c.global = parse_heads(text[keys_are_values ? "num_global_key_value_heads" : "num_key_value_heads"],
                         text["global_head_dim"], 512, ropes["full_attention"], 1e6, c.heads);
  c.global.keys_are_values = keys_are_values;
  c.vocabulary = text["vocab_size"].size_or(262144);
  c.window = text["sliding_window"].size_or(1024);
  c.attention_scale = 1;
  c.placeholders = {file["image_token_id"].value_or(258880), file["audio_token_id"].value_or(258881),
                    file["video_token_id"].value_or(258884)};
  c.padding = text["pad_token_id"].value_or(0);
}

}  // namespace

EncoderConfig parse_config(const Config& file) {
  const Generation generation = parse_generation(file["model_type"]);
  const Config text = file["text_config"];
  refuse_other_variants(text, generation);
  EncoderConfig c = {.generation = generation,
                     .fine_tune = file["gemma_version"].value_or<std::string>(""),
                     .width = text["hidden_size"].size(),
                     .feed_forward_width = text["intermediate_size"].size(),
                     .heads = at_most(text["num_attention_heads"], 8, kMostHeads),
                     .eps = static_cast<float>(text["rms_norm_eps"].positive_or(1e-6)),
                     .is_global = parse_layer_kinds(text, generation)};
  if (generation == Generation::gemma_3) {
    parse_gemma_3(text, c);
  } else {
    parse_gemma_4(file, text, c);
  }
  return c;
}

}  // namespace kinevox::gemma
