// The config and the loader against the published headers, which test_ltx_files.py pins, and against re-saved files.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>

#include "models/gemma/test_model.h"
#include "models/ltx/sampling_support.h"

namespace kinevox::ltx {
namespace {

using gemma::Resaved;
using testing::HasSubstr;
using testing::ThrowsMessage;

TransformerConfig config_of(const Resaved& file) {
  return read_transformer_config(Weights(std::make_shared<Resaved>(file), kHost));
}

void expect_published(const TransformerConfig& c, bool is_2_5) {
  EXPECT_THAT(c, testing::FieldsAre(48, 32, testing::FieldsAre(128, 4096, !is_2_5, std::vector{20, 2048, 2048}),
                                    testing::FieldsAre(128, 2048, true, std::vector{20}), 1e-6F, 10000, 1000, 1000,
                                    is_2_5, is_2_5));
}

TEST(LtxTransformerCheckpoint, EveryTensorOfThePublishedTransformersIsRead) {
  for (const std::string version : {"2.3", "2.5"}) {
    const auto file = std::make_shared<Resaved>(transformer_file("hollow/ltx-" + version));
    file->thin = true;
    const Transformer transformer(Weights(file, kHost).with(DType::bf16));
    for (const std::string& name : file->names()) {
      const bool is_ours = name.starts_with(kTransformerPrefix) && name.find("_embeddings_connector.") == name.npos;
      EXPECT_EQ(file->seen.contains(name), is_ours) << name;
    }
  }
}

TEST(LtxTransformerCheckpoint, LostOrGarbledMetadataGivesTheSameConfig) {
  for (const std::string version : {"2.3", "2.5"}) {
    Resaved file(transformer_file("hollow/ltx-" + version));
    expect_published(config_of(file), version == "2.5");
    file.new_metadata = {{"config", "{'transformer': {'num_la"}, {"model_version", "merged"}};
    expect_published(config_of(file), version == "2.5");
    file.new_metadata = {{"config", std::nullopt}, {"model_version", std::nullopt}};
    expect_published(config_of(file), version == "2.5");
  }
}

TEST(LtxTransformerCheckpoint, TheVersionDecidesTheFirstStagesSteps) {
  Resaved file(transformer_file("ltx-2.3"));
  for (const auto& [version, ancestral] :
       std::map<std::string, bool>{{"2.4-rc2", false}, {"2.5.rc1", true}, {"2.10.0", true}}) {
    file.new_metadata["model_version"] = version;
    EXPECT_EQ(config_of(file).ancestral, ancestral) << version;
  }
}

TEST(LtxTransformerCheckpoint, ASettingThatCannotBeFollowedIsRefusedByName) {
  Resaved file(transformer_file("ltx-2.3"));
  for (const auto& [key, value] : std::map<std::string, std::string>{{"rope_type", R"("interleaved")"},
                                                                     {"use_prompt_adaln_single", "false"},
                                                                     {"num_layers", "5"},
                                                                     {"attention_head_dim", "128"},
                                                                     {"positional_embedding_max_pos", "[20, 0, 1]"},
                                                                     {"norm_eps", "0"}}) {
    file.new_metadata["config"] = fmt::format(R"({{"transformer": {{"{}": {}}}}})", key, value);
    EXPECT_THAT([&] { config_of(file); }, ThrowsMessage<Error>(HasSubstr("transformer." + key)));
  }
}

TEST(LtxTransformerCheckpoint, OtherKindsOfFileAreRefusedByName) {
  for (const auto& [name, kind] : std::map<std::string, std::string>{
           {"diffusion_model.transformer_blocks.0.attn1.to_q.lora_A.weight", "a LoRA"},
           {"model.diffusion_model.transformer_blocks.1.attn1.to_q.weight_scale_2", "NVFP4"},
           {"model.diffusion_model.caption_projection.linear_1.weight", "LTX-2.0"},
           {"decoder.conv_in.conv.weight", "not an LTX-2 transformer"}}) {
    Resaved file(transformer_file("ltx-2.3"));
    file.old_names = {{name, name}};
    EXPECT_THAT([&] { config_of(file); }, ThrowsMessage<Error>(HasSubstr(kind)));
  }
}

TEST(LtxTransformerCheckpoint, AMissingBlockIsNotTakenForAShallowerModel) {
  const auto file = std::make_shared<Resaved>(transformer_file("ltx-2.5"));
  file->new_metadata["config"] = std::nullopt;
  file->rename("model.diffusion_model.transformer_blocks.2.", "lost.");
  EXPECT_THAT([&] { Transformer(Weights(file, kHost)); }, ThrowsMessage<Error>(HasSubstr("transformer_blocks.2.")));
}

}  // namespace
}  // namespace kinevox::ltx
