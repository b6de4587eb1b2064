#include "models/gemma/test_model.h"

namespace kinevox::gemma {
namespace {

using testing::HasSubstr;

// Gemma 3 12B with `more` settings. Google's own file leaves out as much.
EncoderConfig gemma_3(const std::string& more) {
  return parse_config(Config::parse(
      R"({"model_type": "gemma3", "text_config": {"hidden_size": 3840, "intermediate_size": 15360,
          "num_attention_heads": 16, "num_hidden_layers": 48, "num_key_value_heads": 8, "sliding_window": 1024, )" +
          more + "}}",
      "config.json"));
}

auto fields(const HeadsConfig& c) {
  return std::tuple(c.kv_heads, c.head_dim, c.keys_are_values, c.rope_theta, c.rope_stretch, c.rotated_pairs);
}

auto fields(const EncoderConfig& c) {
  return std::tuple(c.generation, c.fine_tune, c.vocabulary, c.width, c.feed_forward_width, c.heads, c.attention_scale,
                    c.eps, c.window, fields(c.local), fields(c.global), c.is_global, c.placeholders, c.padding);
}

TEST(GemmaConfig, TheOldAndTheNewFormOfGemma3MeanTheSameAsTheFullOne) {
  const EncoderConfig full = TestGemma("hollow/ltx-2.3").config();
  EXPECT_EQ(fields(full.local), std::tuple(8, 256, false, 1e4, 1.0, 128));
  EXPECT_EQ(fields(full.global), std::tuple(8, 256, false, 1e6, 8.0, 128));
  EXPECT_EQ(full.attention_scale, 1.0F / 16);
  EXPECT_EQ(fields(gemma_3(R"("rope_scaling": {"factor": 8.0, "rope_type": "linear"})")), fields(full));
  EXPECT_EQ(fields(gemma_3(R"("rope_parameters": {
      "full_attention": {"factor": 8.0, "rope_theta": 1000000, "rope_type": "linear"},
      "sliding_attention": {"rope_theta": 10000, "rope_type": "default"}})")),
            fields(full));
}

TEST(GemmaConfig, ThePublishedGemma4StandsInForLostMetadata) {
  const TestGemma gemma("hollow/ltx-2.5");
  const EncoderConfig stored = gemma.config();
  EXPECT_EQ(fields(stored.global), std::tuple(1, 512, true, 1e6, 1.0, 64));
  gemma.file->new_metadata["gemma_config"] = std::nullopt;
  EXPECT_EQ(fields(gemma.config()), fields(stored));
  gemma.file->new_metadata["gemma_config"] = "{'model_type': ";
  EXPECT_EQ(fields(gemma.config()), fields(stored));
}

TEST(GemmaConfig, WhatIsNotImplementedIsRefusedByItsKey) {
  for (const std::string setting :
       {R"("hidden_activation": "silu")", R"("attention_bias": true)", R"("enable_moe_block": true)",
        R"("num_kv_shared_layers": 2)", R"("use_bidirectional_attention": true)", R"("head_dim": 7)",
        R"("rope_scaling": {"rope_type": "yarn"})", R"("layer_types": ["full_attention"])", R"("rope_theta": 0)"}) {
    const std::string key = setting.substr(1, setting.find('"', 1) - 1);
    EXPECT_THAT(error_from(ErrorCode::bad_model, [&] { gemma_3(setting); }), HasSubstr("text_config." + key));
  }
  EXPECT_THAT(error_from(ErrorCode::bad_model, [] { parse_config(Config::parse(R"({"model_type": "qwen3"})", "f")); }),
              HasSubstr("qwen3"));
}

}  // namespace
}  // namespace kinevox::gemma
