#include <nlohmann/json.hpp>
#include <tuple>

#include "base/files.h"
#include "models/qwen3_tts/test_model.h"
#include "support/scratch.h"

namespace kinevox::qwen3_tts {
namespace {

using Json = nlohmann::json;

// A published config, with `value` at the dotted `key` if one is given. Null stands for an absent value.
Config published(const std::string& file, std::string key = "", const Json& value = {}) {
  Json json = Json::parse(read_file(test_model("hollow/qwen3-tts-" + file)));
  std::ranges::replace(key, '.', '/');
  if (!key.empty()) json[Json::json_pointer("/" + key)] = value;
  return Config::parse(json.dump(), "config.json");
}

ModelConfig published_model(const std::string& name) { return parse_model_config(published(name + "/config.json")); }

testing::AssertionResult says(const std::string& message, const std::string& part) {
  return message.find(part) != std::string::npos ? testing::AssertionSuccess() : testing::AssertionFailure() << message;
}

auto fields(const DecoderConfig& c) {
  const AttentionConfig& a = c.attention;
  return std::tuple(a.width, a.heads, a.kv_heads, a.head_dim, a.rope_theta, a.head_norms, a.eps, a.window, c.layers,
                    c.mlp_width, c.eps, c.layer_scales);
}

auto fields(const ModelConfig& c) {
  return std::tuple(c.variant, c.follows_instructions, fields(c.talker), fields(c.predictor), c.groups, c.codebook_size,
                    c.vocabulary, c.text_vocabulary, c.text_width, c.text.pad, c.text.bos, c.text.eos, c.codec.pad,
                    c.codec.bos, c.codec.eos, c.codec.think, c.codec.nothink, c.codec.think_bos, c.codec.think_eos,
                    c.languages, c.speakers.size(), c.speaker_encoder.width);
}

auto fields(const GenerationConfig& c) {
  return std::tuple(c.talker.temperature, c.talker.top_k, c.talker.top_p, c.predictor.temperature, c.predictor.top_k,
                    c.predictor.top_p, c.repetition_penalty, c.max_tokens);
}

TEST(Qwen3TtsConfig, AnAbridgedConfigMeansThePublishedOne) {
  EXPECT_EQ(fields(published_model("mlx-8bit")), fields(published_model("1.7b")));
}

TEST(Qwen3TtsConfig, OnlyTheLargerModelsWithoutCloningFollowInstructions) {
  EXPECT_TRUE(published_model("1.7b-customvoice").follows_instructions);
  EXPECT_TRUE(published_model("1.7b-voicedesign").follows_instructions);
  EXPECT_FALSE(published_model("0.6b-customvoice").follows_instructions);
  EXPECT_FALSE(published_model("1.7b").follows_instructions);
}

TEST(Qwen3TtsConfig, AnUnknownSpeakerOrLanguageListsTheKnownOnes) {
  const ModelConfig config = published_model("0.6b-customvoice");
  const auto refusal = [](const std::function<void()>& action) {
    return error_from(ErrorCode::invalid_request, action);
  };
  EXPECT_EQ(find_speaker(config, "Uncle_Fu").id, 3010);
  EXPECT_EQ(find_language(config, "KOREAN"), 2064);
  EXPECT_TRUE(says(refusal([&] { find_speaker(config, "bob"); }), "aiden, dylan, eric"));
  EXPECT_TRUE(says(refusal([&] { find_speaker(published_model("0.6b"), "ryan"); }), "CustomVoice"));
  EXPECT_TRUE(says(refusal([&] { find_language(config, "beijing_dialect"); }), "auto, chinese, english"));
}

struct Edit {
  std::string key;
  Json value;
  std::string named = key;  // What the error must mention.
};

TEST(Qwen3TtsConfig, WhatCannotBeRunIsRefusedByName) {
  const std::vector<Edit> base_edits = {
      {"model_type", "qwen3"},
      {"tokenizer_type", "qwen3_tts_tokenizer_25hz", "25 Hz"},
      {"tts_model_type", "singer"},
      {"tts_eos_token_id", 151936},
      {"talker_config.hidden_size", nullptr},
      {"talker_config.hidden_act", "gelu"},
      {"talker_config.attention_bias", true},
      {"talker_config.use_sliding_window", true},
      {"talker_config.rope_scaling.rope_type", "yarn"},
      {"talker_config.vocab_size", 4096},
      {"talker_config.num_code_groups", 1},
      {"talker_config.codec_eos_token_id", 7},
      {"talker_config.codec_bos_id", 3072},
      {"talker_config.codec_language_id.english", -1},
      {"talker_config.code_predictor_config.num_code_groups", 32},
      {"talker_config.code_predictor_config.use_sliding_window", true},
      {"speaker_encoder_config.enc_dim", 2048},
      {"speaker_encoder_config.sample_rate", 16000},
      {"speaker_encoder_config.enc_dilations", {1, 0, 1, 1, 1}},
      {"speaker_encoder_config.enc_kernel_sizes", {5, 3}, "differ in length"},
      {"speaker_encoder_config.enc_channels", {512, 256, 512, 512, 1536}, "enc_channels do not fit"}};
  const std::vector<Edit> custom_voice_edits = {{"talker_config.spk_id", nullptr},
                                                {"talker_config.spk_id.ryan", 3072},
                                                {"talker_config.spk_is_dialect.eric", "martian", "martian"}};
  for (const auto& [model, edits] : {std::pair{"0.6b", base_edits}, {"0.6b-customvoice", custom_voice_edits}}) {
    for (const Edit& edit : edits) {
      SCOPED_TRACE(edit.key);
      const Config config = published(std::string(model) + "/config.json", edit.key, edit.value);
      EXPECT_TRUE(says(error_from(ErrorCode::bad_model, [&] { parse_model_config(config); }), edit.named));
    }
  }
}

TEST(Qwen3TtsConfig, ACodecThatCannotBeRunOrDoesNotFitTheModelIsRefusedByName) {
  const std::vector<Edit> edits = {{"model_type", "qwen3_tts_tokenizer_25hz", "25 Hz"},
                                   {"model_type", "mimi"},
                                   {"model_type", nullptr},
                                   {"output_sample_rate", 16000},
                                   {"encoder_valid_num_quantizers", 8},
                                   {"encode_downsample_rate", 960},
                                   {"decoder_config.num_quantizers", 32},
                                   {"decoder_config.codebook_size", 1024},
                                   {"decoder_config.attention_bias", true},
                                   {"decoder_config.upsample_rates", {8, 5, 4, 2}, "1920 samples"},
                                   {"encoder_config.upsampling_ratios", {8, 6, 5}, "1920 samples"},
                                   {"encoder_config.pad_mode", "reflect"},
                                   {"encoder_config.use_causal_conv", false},
                                   {"encoder_config.num_residual_layers", 2}};
  const ModelConfig model = published_model("0.6b");
  for (const Edit& edit : edits) {
    SCOPED_TRACE(edit.key);
    const Config config = published("0.6b/speech_tokenizer/config.json", edit.key, edit.value);
    EXPECT_TRUE(says(error_from(ErrorCode::bad_model, [&] { parse_codec_config(config, model); }), edit.named));
  }
}

TEST(Qwen3TtsConfig, GenerationSettingsComeFromTheFile) {
  const auto parse = [](const char* text) { return parse_generation_config(Config::parse(text, "generation.json")); };
  EXPECT_EQ(fields(parse_generation_config(published("0.6b/generation_config.json"))), fields(GenerationConfig{}));
  EXPECT_EQ(fields(parse(R"({"temperature": 0.5, "top_k": 7, "top_p": 0.25, "subtalker_temperature": 1.5,
                             "subtalker_top_k": 0, "subtalker_top_p": 0.75, "repetition_penalty": 2,
                             "max_new_tokens": 9})")),
            std::tuple(0.5F, 7, 0.25F, 1.5F, 0, 0.75F, 2.0F, 9));
  EXPECT_EQ(fields(parse(R"({"do_sample": false})")), std::tuple(0.0F, 50, 1.0F, 0.9F, 50, 1.0F, 1.05F, 8192));
  EXPECT_EQ(parse(R"({"subtalker_dosample": false})").predictor.temperature, 0);
  EXPECT_TRUE(says(error_from(ErrorCode::bad_model, [&] { parse(R"({"subtalker_top_p": 2})"); }), "subtalker_top_p"));
}

}  // namespace
}  // namespace kinevox::qwen3_tts
