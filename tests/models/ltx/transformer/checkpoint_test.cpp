// The config and the loader against the published headers, which test_ltx_files.py pins, and against re-saved files.
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "models/ltx/sampling_support.h"

namespace kinevox::ltx {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// A generated file whose names and metadata can be changed. It notes what is not read. Shapes are checked against the
// header, but a matrix of a layer comes with only its first row, which spares laying out gigabytes of zeros.
struct Resaved : WeightSource {
  explicit Resaved(const std::string& model) : source(open_safetensors(transformer_file(model))) {
    for (const std::string& name : source->names()) present.insert(name);
    unread = present;
    for (const char* key : {"config", "model_version"}) notes[key] = source->metadata(key).value_or("");
  }

  std::string file() const override { return "resaved.safetensors"; }
  std::vector<std::string> names() const override { return {present.begin(), present.end()}; }
  std::optional<Shape> shape(const std::string& name) const override {
    return present.contains(name) ? source->shape(name) : std::nullopt;
  }
  std::optional<std::string> metadata(const std::string& key) const override {
    return notes.contains(key) ? std::optional(notes.at(key)) : std::nullopt;
  }
  Tensor read(const std::string& name) const override {
    unread.erase(name);
    const Tensor tensor = source->read(name);
    return name.ends_with(".weight") && tensor.shape().size() == 2 ? slice(tensor, 0, 0, 1) : tensor;
  }

  std::shared_ptr<const WeightSource> source;
  std::set<std::string> present;
  std::map<std::string, std::string> notes;
  mutable std::set<std::string> unread;
};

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
    const auto file = std::make_shared<Resaved>("hollow/ltx-" + version);
    const Transformer transformer(Weights(file, kHost).with(DType::bf16));
    std::erase_if(file->unread, [](const std::string& name) {  // What the other parts read.
      return !name.starts_with(kTransformerPrefix) || name.find("_embeddings_connector.") != std::string::npos;
    });
    EXPECT_THAT(file->unread, testing::IsEmpty()) << version;
  }
}

TEST(LtxTransformerCheckpoint, LostOrGarbledMetadataGivesTheSameConfig) {
  for (const std::string version : {"2.3", "2.5"}) {
    Resaved file("hollow/ltx-" + version);
    expect_published(config_of(file), version == "2.5");
    file.notes = {{"config", "{'transformer': {'num_la"}, {"model_version", "merged"}};
    expect_published(config_of(file), version == "2.5");
    file.notes.clear();
    expect_published(config_of(file), version == "2.5");
  }
}

TEST(LtxTransformerCheckpoint, TheVersionDecidesTheFirstStagesSteps) {
  Resaved file("ltx-2.3");
  for (const auto& [version, ancestral] :
       std::map<std::string, bool>{{"2.4-rc2", false}, {"2.5.rc1", true}, {"2.10.0", true}}) {
    file.notes["model_version"] = version;
    EXPECT_EQ(config_of(file).ancestral, ancestral) << version;
  }
}

TEST(LtxTransformerCheckpoint, ASettingThatCannotBeFollowedIsRefusedByName) {
  Resaved file("ltx-2.3");
  for (const auto& [key, value] : std::map<std::string, std::string>{{"rope_type", R"("interleaved")"},
                                                                     {"use_prompt_adaln_single", "false"},
                                                                     {"num_layers", "5"},
                                                                     {"attention_head_dim", "128"},
                                                                     {"positional_embedding_max_pos", "[20, 0, 1]"},
                                                                     {"norm_eps", "0"}}) {
    file.notes["config"] = R"({"transformer": {")" + key + "\": " + value + "}}";
    EXPECT_THAT([&] { config_of(file); }, ThrowsMessage<Error>(HasSubstr("transformer." + key)));
  }
}

TEST(LtxTransformerCheckpoint, OtherKindsOfFileAreRefusedByName) {
  for (const auto& [name, kind] :
       std::map<std::string, std::string>{{"diffusion_model.transformer_blocks.0.attn1.to_q.lora_A.weight", "a LoRA"},
                                          {"model.diffusion_model.transformer_blocks.1.attn1.to_q.weight_scale", "fp8"},
                                          {"model.diffusion_model.caption_projection.linear_1.weight", "LTX-2.0"},
                                          {"decoder.conv_in.conv.weight", "not an LTX-2 transformer"}}) {
    Resaved file("ltx-2.3");
    file.present = {name};
    EXPECT_THAT([&] { config_of(file); }, ThrowsMessage<Error>(HasSubstr(kind)));
  }
}

TEST(LtxTransformerCheckpoint, AMissingBlockIsNotTakenForAShallowerModel) {
  const auto file = std::make_shared<Resaved>("ltx-2.5");
  file->notes.clear();
  std::erase_if(file->present,
                [](const std::string& name) { return name.find("model.transformer_blocks.2.") != std::string::npos; });
  EXPECT_THAT([&] { Transformer(Weights(file, kHost)); }, ThrowsMessage<Error>(HasSubstr("transformer_blocks.2.")));
}

}  // namespace
}  // namespace kinevox::ltx
