#include "models/qwen3_tts/config.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "models/qwen3_tts/codec_config.h"
#include "models/qwen3_tts/config_checks.h"
#include "models/qwen3_tts/speaker_encoder.h"

namespace kinevox::qwen3_tts {
namespace {

// The talker's ids after the codes, a number fixed in the reference implementation.
constexpr int kIdsAfterCodes = 1024;

constexpr DecoderConfig kPublishedPredictor{.attention = {.width = 1024,
                                                          .heads = 16,
                                                          .kv_heads = 8,
                                                          .head_dim = 128,
                                                          .rope_theta = 1e6,
                                                          .head_norms = true,
                                                          .eps = 1e-6F},
                                            .layers = 5,
                                            .mlp_width = 3072,
                                            .eps = 1e-6F};

// An id from `begin` up to `end`.
int parse_id(const Config& value, int begin, int end, std::optional<int> published = {}) {
  const int id = published ? value.value_or(*published) : value.as<int>();
  if (id < begin || id >= end) throw value.unfit(fmt::format("which is not an id from {} to {}", begin, end - 1));
  return id;
}

Variant parse_variant(const Config& type) {
  const auto name = type.value_or<std::string>("base");
  if (name == "base") return Variant::base;
  if (name == "custom_voice") return Variant::custom_voice;
  if (name == "voice_design") return Variant::voice_design;
  throw type.unfit("where only base, custom_voice and voice_design are supported");
}

// The talker's mrope_section is not read: speech gives all three axes the same position, which is plain RoPE.
DecoderConfig parse_qwen3(const Config& config) {
  require_plain_transformer(config, "silu");
  config["use_sliding_window"].require(false);
  DecoderConfig c = parse_decoder_config(config);
  c.attention.head_norms = true;
  return c;
}

void parse_sizes(const Config& talker, ModelConfig& c) {
  const Config predictor = talker["code_predictor_config"];
  c.talker = parse_qwen3(talker);
  c.predictor = predictor.exists() ? parse_qwen3(predictor) : kPublishedPredictor;
  c.text_vocabulary = talker["text_vocab_size"].size_or(151936);
  c.text_width = talker["text_hidden_size"].size();

  c.groups = talker["num_code_groups"].size_or(16);
  if (c.groups < 2) throw talker["num_code_groups"].unfit("which is too few");
  if (predictor["num_code_groups"].size_or(c.groups) != c.groups) {
    throw predictor["num_code_groups"].unfit(fmt::format("where the talker has {}", c.groups));
  }
  c.codebook_size = predictor["vocab_size"].size_or(2048);
  c.vocabulary = talker["vocab_size"].size_or(3072);
  if (c.vocabulary != c.codebook_size + kIdsAfterCodes) {
    throw talker["vocab_size"].unfit(fmt::format("which is not {} codes and {} more", c.codebook_size, kIdsAfterCodes));
  }
}

void parse_marks(const Config& config, ModelConfig& c) {
  const auto text = [&](const char* key, int published) {
    return parse_id(config[key], 0, c.text_vocabulary, published);
  };
  c.text = {.pad = text("tts_pad_token_id", 151671),
            .bos = text("tts_bos_token_id", 151672),
            .eos = text("tts_eos_token_id", 151673)};

  const auto codec = [&](const char* key, int published) {
    return parse_id(config["talker_config"][key], c.codebook_size, c.vocabulary, published);
  };
  c.codec = {.pad = codec("codec_pad_id", 2148),
             .bos = codec("codec_bos_id", 2149),
             .eos = codec("codec_eos_token_id", 2150),
             .think = codec("codec_think_id", 2154),
             .nothink = codec("codec_nothink_id", 2155),
             .think_bos = codec("codec_think_bos_id", 2156),
             .think_eos = codec("codec_think_eos_id", 2157)};
}

std::string lower_case(std::string_view name) {
  std::string lower(name);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

void parse_languages(const Config& ids, ModelConfig& c) {
  if (!ids.exists()) {
    c.languages = {{"english", 2050}, {"german", 2053}, {"spanish", 2054}, {"chinese", 2055}, {"japanese", 2058},
                   {"french", 2061},  {"korean", 2064}, {"russian", 2069}, {"italian", 2070}, {"portuguese", 2071}};
    if (c.codebook_size != 2048) throw ids.unfit("");
  }
  for (const std::string& name : ids.keys()) {
    const int id = parse_id(ids[name], 0, c.vocabulary);
    if (name.find("dialect") == std::string::npos) c.languages[lower_case(name)] = id;
  }
}

void parse_speakers(const Config& talker, ModelConfig& c) {
  for (const std::string& name : talker["spk_id"].keys()) {
    Speaker speaker{.id = parse_id(talker["spk_id"][name], 0, c.vocabulary)};
    if (const Config dialect = talker["spk_is_dialect"][name]; dialect.is_string()) {
      speaker.dialect = parse_id(talker["codec_language_id"][dialect.as<std::string>()], 0, c.vocabulary);
    }
    c.speakers[lower_case(name)] = speaker;
  }
  if (c.variant == Variant::custom_voice && c.speakers.empty()) {
    throw talker["spk_id"].unfit("although a CustomVoice model needs speakers");
  }
}

SpeakerEncoderConfig parse_speaker_encoder(const Config& config, int talker_width) {
  config["sample_rate"].require(kSampleRate);
  config["mel_dim"].require(kSpeakerMel.bands);
  SpeakerEncoderConfig c{.res2net_scale = config["enc_res2net_scale"].size_or(8),
                         .se_channels = config["enc_se_channels"].size_or(128),
                         .attention_channels = config["enc_attention_channels"].size_or(128),
                         .width = config["enc_dim"].size_or(talker_width)};
  if (c.width != talker_width)
    throw config["enc_dim"].unfit(fmt::format("where the talker's width is {}", talker_width));

  const std::vector<int> channels = sizes_or(config["enc_channels"], {512, 512, 512, 512, 1536});
  const std::vector<int> taps = sizes_or(config["enc_kernel_sizes"], {5, 3, 3, 3, 1});
  const std::vector<int> dilations = sizes_or(config["enc_dilations"], {1, 2, 3, 4, 1});
  if (taps.size() != channels.size() || dilations.size() != channels.size()) {
    throw config.unfit("whose lists of channels, kernel sizes and dilations differ in length");
  }
  // The blocks are residual, so they keep the first layer's width, and the last layer takes all their outputs.
  const int blocks = static_cast<int>(channels.size()) - 2;
  if (blocks < 1 || std::count(channels.begin(), channels.end() - 1, channels.front()) != blocks + 1 ||
      channels.back() != blocks * channels.front() || channels.front() % c.res2net_scale != 0) {
    throw config.unfit("whose enc_channels do not fit together");
  }
  for (std::size_t i = 0; i < channels.size(); ++i) c.layers.push_back({channels[i], taps[i], dilations[i]});
  return c;
}

// The entry of `known` for `name`. `field` is the request's field that gave it.
template <class T>
const T& find_named(const std::map<std::string, T>& known, std::string_view name, const char* field,
                    std::vector<std::string> choices = {}) {
  if (const auto found = known.find(lower_case(name)); found != known.end()) return found->second;
  for (const auto& entry : known) choices.push_back(entry.first);
  throw Error({.code = ErrorCode::invalid_request,
               .field = field,
               .cause = fmt::format("This model has no {} called '{}'.", field, name),
               .remedy = choices.empty() ? "Use a CustomVoice model, which has preset voices."
                                         : fmt::format("Use one of: {}.", fmt::join(choices, ", "))});
}

float parse_number(const Config& value, float fallback, double low, double high) {
  const auto number = value.value_or<double>(fallback);
  if (number < low || number > high) throw value.unfit(fmt::format("which is not from {} to {}", low, high));
  return static_cast<float>(number);
}

Sampling parse_sampling(const Config& config, const char* switch_key, const std::string& prefix, Sampling sampling) {
  sampling.temperature = parse_number(config[prefix + "temperature"], sampling.temperature, 0, 10);
  sampling.top_p = parse_number(config[prefix + "top_p"], sampling.top_p, 0, 1);
  sampling.top_k = config[prefix + "top_k"].value_or(sampling.top_k);
  if (sampling.top_k < 0) throw config[prefix + "top_k"].unfit("which is negative");
  if (!config[switch_key].value_or(true)) sampling.temperature = 0;
  return sampling;
}

}  // namespace

ModelConfig parse_model_config(const Config& config) {
  if (config["model_type"].as<std::string>() != "qwen3_tts") throw config["model_type"].unfit("so it is not Qwen3-TTS");
  require_12hz_tokenizer(config["tokenizer_type"]);

  ModelConfig c{.variant = parse_variant(config["tts_model_type"])};
  const bool is_small = config["tts_model_size"].value_or<std::string>("") == "0b6";
  c.follows_instructions = c.variant == Variant::voice_design || (c.variant == Variant::custom_voice && !is_small);

  const Config talker = config["talker_config"];
  parse_sizes(talker, c);
  parse_marks(config, c);
  parse_languages(talker["codec_language_id"], c);
  parse_speakers(talker, c);
  if (c.variant == Variant::base) {
    c.speaker_encoder = parse_speaker_encoder(config["speaker_encoder_config"], c.talker.attention.width);
  }
  return c;
}

const Speaker& find_speaker(const ModelConfig& config, std::string_view name) {
  return find_named(config.speakers, name, "voice");
}

std::optional<int> find_language(const ModelConfig& config, std::string_view name, const Speaker* speaker) {
  const std::string lower = lower_case(name);
  if (speaker != nullptr && speaker->dialect && (lower == "auto" || lower == "chinese")) return speaker->dialect;
  if (lower == "auto") return std::nullopt;
  return find_named(config.languages, name, "language", {"auto"});
}

GenerationConfig parse_generation_config(const Config& config) {
  const GenerationConfig published;
  return {.talker = parse_sampling(config, "do_sample", "", published.talker),
          .predictor = parse_sampling(config, "subtalker_dosample", "subtalker_", published.predictor),
          .repetition_penalty = parse_number(config["repetition_penalty"], published.repetition_penalty, 0.1, 10),
          .max_tokens = config["max_new_tokens"].size_or(published.max_tokens)};
}

}  // namespace kinevox::qwen3_tts
