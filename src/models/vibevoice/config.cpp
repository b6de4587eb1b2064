#include "models/vibevoice/config.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <string>

namespace kinevox::vibevoice {
namespace {

constexpr int kMostPositions = 1 << 16;  // The caches are made whole, at load.

// From a text such as "3-3-8".
std::vector<int> parse_depths(const Config& value) {
  const std::string text = value.as<std::string>();
  std::vector<int> depths;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find('-', start), text.size());
    int depth = 0;
    if (std::from_chars(text.data() + start, text.data() + end, depth).ptr != text.data() + end || depth < 1) {
      throw value.unfit("which is not a list of depths such as 3-3-8");
    }
    depths.push_back(depth);
    start = end + 1;
  }
  return depths;
}

AcousticConfig parse_acoustic_config(const Config& config) {
  for (const char* key : {"causal", "conv_bias", "disable_last_norm", "layernorm_elementwise_affine"}) {
    config[key].require(true);
  }
  config["channels"].require(1);
  config["conv_norm"].require<std::string>("none");
  config["layernorm"].require<std::string>("RMSNorm");
  config["mixer_layer"].require<std::string>("depthwise_conv");
  config["pad_mode"].require<std::string>("constant");

  const bool mirrored = !config["decoder_depths"].is_string();
  const Config strides = config[config["decoder_ratios"].exists() ? "decoder_ratios" : "encoder_ratios"];
  AcousticConfig c{.last_width = config["decoder_n_filters"].size(),
                   .depths = parse_depths(config[mirrored ? "encoder_depths" : "decoder_depths"]),
                   .strides = strides.as<std::vector<int>>(),
                   .eps = static_cast<float>(config["layernorm_eps"].as<double>()),
                   .frame_samples = 1};
  if (mirrored) std::ranges::reverse(c.depths);
  if (c.strides.size() + 1 != c.depths.size()) throw strides.unfit("which is not one stride between each two stages");
  for (const int stride : c.strides) {
    if (stride < 2 || stride > kSampleRate / c.frame_samples) throw strides.unfit("which makes no possible frame");
    c.frame_samples *= stride;
  }
  if (c.last_width > 1024) throw config["decoder_n_filters"].unfit("which is too many");
  return c;
}

HeadConfig parse_head_config(const Config& config, int width) {
  config["hidden_size"].require(width);
  config["ddpm_beta_schedule"].require<std::string>("cosine");
  config["prediction_type"].require<std::string>("v_prediction");
  const double ratio = config["head_ffn_ratio"].as<double>();
  if (ratio * width < 1 || ratio > 64) throw config["head_ffn_ratio"].unfit("which is not a possible ratio");
  return {.layers = config["head_layers"].size(),
          .mlp_width = static_cast<int>(ratio * width),
          .eps = static_cast<float>(config["rms_norm_eps"].as<double>()),
          .noise_levels = config["ddpm_num_steps"].size()};
}

DecoderConfig parse_qwen2_config(const Config& config) {
  config["model_type"].require<std::string>("qwen2");
  config["hidden_act"].require<std::string>("silu");
  config["use_sliding_window"].require(false);
  if (config["rope_scaling"].exists()) throw config["rope_scaling"].unfit("where positions must not be scaled");
  DecoderConfig c = parse_decoder_config(config);
  c.attention.qkv_biases = true;
  return c;
}

}  // namespace

ModelConfig parse_model_config(const Config& config) {
  config["model_type"].require<std::string>("vibevoice_streaming");
  const Config text = config["decoder_config"];
  const DecoderConfig both = parse_qwen2_config(text);
  ModelConfig c{.lower = both,
                .upper = both,
                .vocabulary = text["vocab_size"].size(),
                .positions = text["max_position_embeddings"].size(),
                .latent_width = config["acoustic_vae_dim"].size(),
                .head = parse_head_config(config["diffusion_head_config"], both.attention.width),
                .acoustic = parse_acoustic_config(config["acoustic_tokenizer_config"])};
  c.upper.layers = config["tts_backbone_num_hidden_layers"].size();
  c.lower.layers = both.layers - c.upper.layers;
  c.lower.last_norm = false;
  if (c.lower.layers < 1) throw config["tts_backbone_num_hidden_layers"].unfit("which leaves no layer for the text");
  if (c.positions > kMostPositions) {
    throw text["max_position_embeddings"].unfit(fmt::format("which is more than {}", kMostPositions));
  }
  return c;
}

}  // namespace kinevox::vibevoice
