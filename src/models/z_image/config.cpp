#include "models/z_image/config.h"

#include <numeric>

namespace kinevox::z_image {
namespace {

double positive(const Config& setting) {
  const auto value = setting.as<double>();
  if (value <= 0) throw setting.unfit("which is not positive");
  return value;
}

std::vector<int> sizes(const Config& list, std::size_t count) {
  std::vector<int> values;
  for (const Config& item : list.items()) values.push_back(item.size());
  if (values.size() != count) throw list.unfit("which has another length than Z-Image's");
  return values;
}

}  // namespace

TextConfig parse_text_config(const Config& config) {
  config["model_type"].require<std::string>("qwen3");
  config["hidden_act"].require<std::string>("silu");
  config["attention_bias"].require(false);
  config["use_sliding_window"].require(false);
  if (config["rope_scaling"].exists()) throw config["rope_scaling"].unfit("which is not supported");
  TextConfig c{.decoder = parse_decoder_config(config), .vocabulary = config["vocab_size"].size()};
  c.decoder.attention.head_norms = true;
  return c;
}

TransformerConfig parse_transformer_config(const Config& config) {
  config["_class_name"].require<std::string>("ZImageTransformer2DModel");
  config["qk_norm"].require(true);
  TransformerConfig c{.width = config["dim"].size(),
                      .heads = config["n_heads"].size(),
                      .layers = config["n_layers"].size(),
                      .refiner_layers = config["n_refiner_layers"].size(),
                      .channels = config["in_channels"].size(),
                      .text_width = config["cap_feat_dim"].size(),
                      .rope_axes = sizes(config["axes_dims"], 3),
                      .rope_theta = positive(config["rope_theta"]),
                      .time_scale = static_cast<float>(positive(config["t_scale"])),
                      .eps = static_cast<float>(positive(config["norm_eps"]))};
  config["n_kv_heads"].require(c.heads);
  if (c.width % c.heads != 0) throw config["n_heads"].unfit("which does not divide the width");
  if (std::reduce(c.rope_axes.begin(), c.rope_axes.end()) != c.head_dim() ||
      std::ranges::any_of(c.rope_axes, [](int axis) { return axis % 2 != 0; })) {
    throw config["axes_dims"].unfit("which does not share out a head in pairs");
  }
  return c;
}

AutoencoderConfig parse_autoencoder_config(const Config& config) {
  config["_class_name"].require<std::string>("AutoencoderKL");
  config["act_fn"].require<std::string>("silu");
  config["mid_block_add_attention"].require(true);
  for (const char* key : {"use_quant_conv", "use_post_quant_conv"}) {
    if (config[key].as<bool>()) throw config[key].unfit("which FLUX.1's autoencoder has not");
  }
  AutoencoderConfig c{.widths = sizes(config["block_out_channels"], 4),
                      .depth = config["layers_per_block"].size(),
                      .groups = config["norm_num_groups"].size(),
                      .channels = config["latent_channels"].size(),
                      .scale = static_cast<float>(positive(config["scaling_factor"])),
                      .shift = static_cast<float>(config["shift_factor"].as<double>())};
  if (std::ranges::any_of(c.widths, [&](int width) { return width % c.groups != 0; })) {
    throw config["norm_num_groups"].unfit("which does not divide the channels");
  }
  return c;
}

double parse_schedule_shift(const Config& config) {
  config["_class_name"].require<std::string>("FlowMatchEulerDiscreteScheduler");
  for (const char* key : {"use_dynamic_shifting", "use_karras_sigmas", "use_exponential_sigmas", "use_beta_sigmas",
                          "invert_sigmas", "stochastic_sampling"}) {
    config[key].require(false);
  }
  return positive(config["shift"]);
}

}  // namespace kinevox::z_image
