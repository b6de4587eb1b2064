#include "models/qwen3_tts/codec_config.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "models/qwen3_tts/config_checks.h"

namespace kinevox::qwen3_tts {
namespace {

double product(const std::vector<int>& strides) {
  return std::accumulate(strides.begin(), strides.end(), 1.0, std::multiplies());
}

void require_match(const Config& value, int published, int models) {
  if (value.size_or(published) != models) throw value.unfit(fmt::format("where the model needs {}", models));
}

// sliding_window is not read: the reference implementation attends to the whole past, except under flash attention.
CodecEncoderConfig parse_encoder(const Config& config) {
  require_plain_transformer(config, "gelu");
  config["sampling_rate"].require(kSampleRate);
  config["audio_channels"].require(1);
  config["use_causal_conv"].require(true);
  config["pad_mode"].require<std::string>("constant");
  config["use_conv_shortcut"].require(false);
  config["num_residual_layers"].require(1);
  config["num_semantic_quantizers"].require(1);

  CodecEncoderConfig c{.filters = config["num_filters"].size_or(64),
                       .strides = sizes_or(config["upsampling_ratios"], {8, 6, 5, 4}),
                       .first_taps = config["kernel_size"].size_or(7),
                       .residual_taps = config["residual_kernel_size"].size_or(3),
                       .last_taps = config["last_kernel_size"].size_or(3),
                       .compress = config["compress"].size_or(2),
                       .attention = parse_attention_config(config),
                       .layers = config["num_hidden_layers"].size(),
                       .mlp_width = config["intermediate_size"].size(),
                       .eps = static_cast<float>(config["norm_eps"].value_or(1e-5)),
                       .code_width = config["codebook_dim"].size_or(256)};
  std::ranges::reverse(c.strides);  // They are listed in the order of Mimi's own decoder.
  require_match(config["vector_quantization_hidden_dimension"], 256, c.code_width);
  return c;
}

CodecDecoderConfig parse_decoder(const Config& config) {
  require_plain_transformer(config, "silu");
  CodecDecoderConfig c{.code_width = config["codebook_dim"].size(),
                       .latent_width = config["latent_dim"].size_or(1024),
                       .transformer = parse_decoder_config(config),
                       .latent_strides = sizes_or(config["upsampling_ratios"], {2, 2}),
                       .vocoder_width = config["decoder_dim"].size_or(1536),
                       .vocoder_strides = sizes_or(config["upsample_rates"], {8, 5, 4, 3})};
  c.transformer.attention.window = config["sliding_window"].size_or(72);
  c.transformer.layer_scales = true;
  return c;
}

}  // namespace

CodecConfig parse_codec_config(const Config& config, const ModelConfig& model) {
  if (!config["model_type"].exists()) throw config["model_type"].unfit("");
  require_12hz_tokenizer(config["model_type"]);
  config["input_sample_rate"].require(kSampleRate);
  config["output_sample_rate"].require(kSampleRate);

  const Config encoder = config["encoder_config"];
  const Config decoder = config["decoder_config"];
  require_match(config["encoder_valid_num_quantizers"], 16, model.groups);
  require_match(decoder["num_quantizers"], 16, model.groups);
  require_match(encoder["codebook_size"], 2048, model.codebook_size);
  require_match(decoder["codebook_size"], 2048, model.codebook_size);

  CodecConfig c{.groups = model.groups,
                .codebook_size = model.codebook_size,
                .frame_samples = config["decode_upsample_rate"].size_or(1920),
                .encoder = parse_encoder(encoder),
                .decoder = parse_decoder(decoder)};
  require_match(config["encode_downsample_rate"], 1920, c.frame_samples);
  const std::string misfit = fmt::format("whose strides do not make a frame of {} samples", c.frame_samples);
  if (2 * product(c.encoder.strides) != c.frame_samples) throw encoder.unfit(misfit);
  if (product(c.decoder.latent_strides) * product(c.decoder.vocoder_strides) != c.frame_samples) {
    throw decoder.unfit(misfit);
  }
  return c;
}

}  // namespace kinevox::qwen3_tts
