#include "models/gemma/gguf.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/wording.h"
#include "tensor/ops.h"
#include "weights/gguf.h"
#include "weights/in_memory.h"
#include "weights/overlay.h"

namespace kinevox::gemma {
namespace {

using Json = nlohmann::json;
using Rename = std::pair<std::string_view, std::string_view>;

constexpr std::array<Rename, 13> kInLayers = {{{"attn_q", "self_attn.q_proj"},
                                               {"attn_k", "self_attn.k_proj"},
                                               {"attn_v", "self_attn.v_proj"},
                                               {"attn_output", "self_attn.o_proj"},
                                               {"attn_q_norm", "self_attn.q_norm"},
                                               {"attn_k_norm", "self_attn.k_norm"},
                                               {"ffn_gate", "mlp.gate_proj"},
                                               {"ffn_up", "mlp.up_proj"},
                                               {"ffn_down", "mlp.down_proj"},
                                               {"attn_norm", "input_layernorm"},
                                               {"post_attention_norm", "post_attention_layernorm"},
                                               {"ffn_norm", "pre_feedforward_layernorm"},
                                               {"post_ffw_norm", "post_feedforward_layernorm"}}};

// Keys of the metadata, after "gemma3.", and of transformers' text_config.
constexpr std::array<Rename, 10> kSettings = {{{"block_count", "num_hidden_layers"},
                                               {"embedding_length", "hidden_size"},
                                               {"feed_forward_length", "intermediate_size"},
                                               {"attention.head_count", "num_attention_heads"},
                                               {"attention.head_count_kv", "num_key_value_heads"},
                                               {"attention.key_length", "head_dim"},
                                               {"attention.layer_norm_rms_epsilon", "rms_norm_eps"},
                                               {"attention.sliding_window", "sliding_window"},
                                               {"rope.freq_base", "rope_theta"},
                                               {"rope.freq_base_swa", "rope_local_base_freq"}}};

// That of the 12B model, for the global layers. Some converters leave it out.
constexpr double kUsualRopeStretch = 8;

constexpr const char* kEmbedding = "token_embd.weight";

std::string usual_name(const std::string& name) {
  if (name == kEmbedding) return "model.embed_tokens.weight";
  if (name == "output_norm.weight") return "model.norm.weight";
  const std::size_t dot = name.find('.', 4);
  if (!name.starts_with("blk.") || dot == name.npos) return "";
  for (const auto& [stored, usual] : kInLayers) {
    if (name.substr(dot + 1) == fmt::format("{}.weight", stored)) {
      return fmt::format("model.layers.{}.{}.weight", name.substr(4, dot - 4), usual);
    }
  }
  return "";
}

}  // namespace

EncoderConfig gguf_config(const GgufFile& file) {
  const std::string architecture = file.text("general.architecture").value_or("not named");
  const auto embedding = file.tensors().find(kEmbedding);
  if (architecture != "gemma3" || embedding == file.tensors().end() || embedding->second.shape.size() != 2) {
    throw Error({.code = ErrorCode::bad_model,
                 .cause = fmt::format("{} is not the language model of Gemma 3: its architecture is {}.", file.name(),
                                      printable(architecture)),
                 .remedy = "Use a GGUF file of gemma-3-12b-it, and not its mmproj file."});
  }
  Json text = {
      {"vocab_size", embedding->second.shape[0]},
      {"rope_scaling",
       {{"rope_type", "linear"}, {"factor", file.number("gemma3.rope.scaling.factor").value_or(kUsualRopeStretch)}}}};
  for (const auto& [stored, usual] : kSettings) {
    const std::optional<double> value = file.number(fmt::format("gemma3.{}", stored));
    if (!value) continue;
    const bool is_count = *value == std::floor(*value) && std::abs(*value) < 1e9;
    text[std::string(usual)] = is_count ? Json(static_cast<int>(*value)) : Json(*value);
  }
  if (text.contains("head_dim")) text["query_pre_attn_scalar"] = text["head_dim"];  // As in all but the 27B model.
  return parse_config(Config::parse(Json{{"model_type", "gemma3"}, {"text_config", text}}.dump(), file.name()));
}

std::shared_ptr<const WeightSource> gguf_weights(std::shared_ptr<const GgufFile> file) {
  const std::shared_ptr<const WeightSource> stored = gguf_source(std::move(file), usual_name);
  std::map<std::string, Tensor> norms;  // The converter has added one to each.
  for (const std::string& name : stored->names()) {
    if (name.ends_with("norm.weight")) norms.emplace(name, cast(stored->read(name), DType::f32) + -1.0F);
  }
  return overlaid(stored, in_memory(stored->file(), std::move(norms)));
}

}  // namespace kinevox::gemma
